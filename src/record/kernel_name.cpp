#include "record/kernel_name.hpp"

#include <charconv>

#include "base/text.hpp"
#include "debug/object.hpp"

namespace heddle::record {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Takes `mark` and a number off the front of `text`.
std::optional<unsigned long> take_number(std::string_view& text, std::string_view mark, int base) {
  if (!text.starts_with(mark)) return std::nullopt;
  unsigned long number = 0;
  const auto [end, error] = std::from_chars(text.data() + mark.size(), text.data() + text.size(), number, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::string without_parameters(std::string name) {
  if (name.ends_with(" const")) name.resize(name.rfind(' '));
  int depth = 0;
  for (std::size_t index = name.ends_with(')') ? name.size() : 0; index-- > 0;) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, index);
  }
  return name;
}

}  // namespace

std::optional<KernelName> KernelName::parse(std::string_view text) {
  // In a table of names, the next one may follow with nothing between.
  text = text.substr(0, std::min(text.find('\0'), text.find(kKernelPrefix, 1)));
  std::string_view rest = text;
  if (!take_number(rest, kKernelPrefix, 16) || !take_number(rest, "_", 16)) return std::nullopt;
  for (std::size_t mark = rest.rfind("_l"); mark != kNowhere && mark > 1; mark = rest.rfind("_l", mark - 1)) {
    std::string_view tail = rest.substr(mark);
    const std::optional<unsigned long> line = take_number(tail, "_l", 10);
    if (!line) continue;
    const unsigned long count = take_number(tail, "_", 10).value_or(0);
    return KernelName{std::string(text.substr(0, text.size() - tail.size())), std::string(rest.substr(1, mark - 1)),
                      *line, count};
  }
  return std::nullopt;
}

std::string count_launches(std::uint64_t count) { return with_commas(count) + (count == 1 ? " launch" : " launches"); }

std::string source_name(const std::string& symbol) {
  if (symbol == "_QQmain") return "main";
  // Flang marks each part with a capital, and the last part is the name.
  if (symbol.starts_with("_Q")) return symbol.substr(symbol.find_last_of("QMSFPEC") + 1);
  return without_parameters(debug::demangle(symbol.c_str()));
}

std::string describe_kernel(const std::string& symbol) {
  const std::optional<KernelName> name = KernelName::parse(symbol);
  return name ? source_name(name->function) + ":" + std::to_string(name->line) : symbol;
}

}  // namespace heddle::record
