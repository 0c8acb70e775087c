#include "device/emu/printf.hpp"

#include <algorithm>
#include <cstring>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::device::emu {
namespace {

using namespace std::string_view_literals;

class PackedArguments {
 public:
  explicit PackedArguments(const std::byte* bytes) : bytes_(bytes) {}

  template <typename T>
  T take() {
    offset_ = align_up(offset_, sizeof(T));
    T value{};
    if (bytes_ != nullptr) std::memcpy(static_cast<void*>(&value), bytes_ + offset_, sizeof(T));
    offset_ += sizeof(T);
    ++taken_;
    return value;
  }

  int taken() const { return taken_; }

 private:
  const std::byte* bytes_;
  std::size_t offset_ = 0;
  int taken_ = 0;
};

/// `options` is the percent sign, flags, width and precision, with each star replaced by its argument.
std::string take_options(std::string_view options, PackedArguments& arguments) {
  std::string resolved;
  for (const char letter : options) {
    if (letter != '*') {
      resolved += letter;
    } else if (const int number = arguments.take<int>(); number < 0 && resolved.back() == '.') {
      resolved.pop_back();
    } else {
      resolved += std::to_string(number);
    }
  }
  return resolved;
}

std::string convert(const std::string& options, std::string_view length, char conversion, PackedArguments& arguments) {
  const auto print = [&](std::string_view host_length, auto value) {
    return format((options + std::string(host_length) + conversion).c_str(), value);
  };
  if (conversion == 'c') return print("", arguments.take<int>());
  if (conversion == 's' || conversion == 'p') return print("", arguments.take<const char*>());
  // A GPU's long double is a double.
  if ("aAeEfFgG"sv.contains(conversion)) return print("", arguments.take<double>());
  if (length.empty() || length == "h" || length == "hh") return print(length, arguments.take<int>());
  return print("ll", arguments.take<long long>());
}

}  // namespace

Formatted format_packed(std::string_view pattern, const std::byte* arguments) {
  PackedArguments packed(arguments);
  std::string text;
  for (std::size_t percent = 0; (percent = pattern.find('%')) != std::string_view::npos;) {
    text += pattern.substr(0, percent);
    pattern.remove_prefix(percent);
    const std::size_t length = std::min(pattern.find_first_not_of("-+ #0123456789.*", 1), pattern.size());
    const std::size_t last = pattern.find_first_not_of("hljztL", length);
    if (last == std::string_view::npos) break;
    if (pattern[last] == '%') {
      text += '%';
    } else if ("cspdiouxXaAeEfFgG"sv.contains(pattern[last])) {
      text += convert(take_options(pattern.substr(0, length), packed), pattern.substr(length, last - length),
                      pattern[last], packed);
    } else {
      text += pattern.substr(0, last + 1);
    }
    pattern.remove_prefix(last + 1);
  }
  text += pattern;
  return {.text = std::move(text), .arguments = packed.taken()};
}

}  // namespace heddle::device::emu
