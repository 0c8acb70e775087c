#include "debug/kernel_name.hpp"

#include <algorithm>
#include <charconv>

namespace heddle::debug {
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

}  // namespace heddle::debug
