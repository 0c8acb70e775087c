#include "record/selection.hpp"

#include <charconv>

#include "base/text.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

constexpr std::uint64_t kLastLaunch = UINT64_MAX - 1;

/// Zero, which no launch has, if it is not a number.
std::uint64_t parse_end(std::string_view text, std::uint64_t if_empty) {
  if (text.empty()) return if_empty;
  std::uint64_t number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return end == text.data() + text.size() ? std::min(number, kLastLaunch) : 0;
}

std::vector<Range> parse_numbers(const std::string& text) {
  std::vector<Range> ranges;
  for (const std::string_view part : split(text, ',')) {
    const std::vector<std::string_view> ends = split(part, '-');
    const Range range{parse_end(ends.front(), 1), parse_end(ends.back(), kLastLaunch) + 1};
    if (part.empty() || ends.size() > 2 || range.begin == 0 || range.empty()) {
      throw Problem(
          format("'%s' is not a range of launches\n  hint: they count from 1, as in 57, 10-20 or 1,90-", text.c_str()));
    }
    ranges.push_back(range);
  }
  return ranges;
}

std::shared_ptr<regex_t> compile(const std::string& pattern) {
  auto compiled = std::make_unique<regex_t>();
  if (const int code = regcomp(compiled.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); code != 0) {
    char reason[128];
    regerror(code, compiled.get(), reason, sizeof reason);
    throw Problem(format("'%s' is not a regular expression: %s", pattern.c_str(), reason));
  }
  return {compiled.release(), [](regex_t* used) { regfree(std::unique_ptr<regex_t>(used).get()); }};
}

}  // namespace

Selection::Selection(const std::string& numbers, const std::string& kernels) {
  if (!trim(numbers).empty()) {
    numbers_ = parse_numbers(numbers);
    description_ = "number " + std::string(trim(numbers));
  }
  if (!kernels.empty()) {
    kernels_ = compile(kernels);
    description_ += (description_.empty() ? "kernel '" : " and kernel '") + kernels + "'";
  }
}

bool Selection::has_number(std::uint64_t number) const {
  return numbers_.empty() || std::ranges::any_of(numbers_, [&](Range range) { return range.contains(number); });
}

bool Selection::has_kernel(const std::vector<std::string>& names) const {
  const auto matches = [&](const std::string& text) {
    return regexec(kernels_.get(), text.c_str(), 0, nullptr, 0) == 0;
  };
  return kernels_ == nullptr || std::ranges::any_of(names, matches);
}

}  // namespace heddle::record
