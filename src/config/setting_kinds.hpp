// The kinds of value that rows of the table share. A kind has `read`, `show` and `expected`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "base/text.hpp"
#include "config/scanner.hpp"
#include "config/setting_table.hpp"

/// Names a member of `Settings` for `row`.
#define HEDDLE_FIELD(member) ([](auto& settings) -> auto& { return settings.member; })

namespace heddle::config {

/// Without the spaces around it, and without the quotes that some launchers pass on.
std::string_view unwrap(std::string_view value);

/// "64M" or "100B": the largest unit that is exact.
std::string show_bytes(std::uint64_t bytes);

struct Flag {
  static std::optional<bool> read(Scanner& scanner) { return scanner.truth(); }
  static std::string show(bool value) { return value ? "TRUE" : "FALSE"; }
  static std::string expected() { return "true or false"; }
};

template <std::int64_t kLeast, std::int64_t kMost = INT32_MAX>
struct Number {
  static std::optional<std::int64_t> read(Scanner& scanner) { return scanner.number(kLeast, kMost); }
  static std::string show(long long value) { return format("%lld", value); }
  static std::string expected() { return "a number from " + show(kLeast) + " to " + show(kMost); }
};

template <std::uint64_t kPlainUnit, std::uint64_t kLeast, std::uint64_t kMost>
struct Size {
  static std::optional<std::uint64_t> read(Scanner& scanner) {
    const std::optional<std::uint64_t> bytes = scanner.bytes(kPlainUnit);
    return bytes && *bytes >= kLeast && *bytes <= kMost ? bytes : std::nullopt;
  }
  static std::string show(std::uint64_t bytes) { return show_bytes(bytes); }
  static std::string expected() { return "a size from " + show(kLeast) + " to " + show(kMost); }
};

/// `kWords` is an array of `Word`.
template <const auto& kWords>
struct Choice {
  static auto read(Scanner& scanner) { return scanner.one_of(kWords); }
  static std::string show(decltype(kWords[0].value) value) { return word_for(kWords, value); }
  static std::string expected() {
    std::string text;
    for (const auto& word : kWords) text.append(text.empty() ? "one of " : ", ").append(word.text);
    return text;
  }
};

/// A variable whose whole value is one `Kind`, and goes into one field.
template <typename Kind, typename Field>
constexpr Setting row(const char* name, Field) {
  return {name,
          [](std::string_view text, Settings& settings) {
            Scanner scanner(unwrap(text));
            const auto value = Kind::read(scanner);
            if (!value || !scanner.at_end()) return false;
            Field{}(settings) = static_cast<std::remove_reference_t<decltype(Field{}(settings))>>(*value);
            return true;
          },
          [](const Settings& settings) { return Kind::show(Field{}(settings)); }, Kind::expected};
}

/// A variable with a syntax of its own, which may set several fields: `Syntax::read(Scanner&, Settings&)`.
template <typename Syntax>
constexpr Setting row(const char* name) {
  return {name,
          [](std::string_view text, Settings& settings) {
            Scanner scanner(unwrap(text));
            Settings changed = settings;
            if (!Syntax::read(scanner, changed) || !scanner.at_end()) return false;
            settings = std::move(changed);
            return true;
          },
          Syntax::show, [] { return std::string(Syntax::kExpected); }};
}

/// A variable that holds any text, such as a path, in a `std::string`. Only a line ending is taken off.
/// A privileged process ignores it, or its caller could have it load code and write files.
template <typename Field>
constexpr Setting text_row(const char* name, Field) {
  return {name,
          [](std::string_view text, Settings& settings) {
            if (!settings.machine.privileged) Field{}(settings) = text.substr(0, text.find_last_not_of("\r\n") + 1);
            return true;
          },
          [](const Settings& settings) { return Field{}(settings); }, [] { return std::string("text"); }};
}

}  // namespace heddle::config
