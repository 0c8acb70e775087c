#include "base/number_list.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace heddle {
namespace {

std::optional<std::uint64_t> parse_end(std::string_view text, std::uint64_t if_empty) {
  if (text.empty()) return if_empty;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<NumberList> NumberList::parse(std::string_view text, std::uint64_t least) {
  std::vector<std::string_view> parts = split(text, ',');
  // A shell loop that builds a list leaves a comma at its end.
  if (parts.size() > 1 && parts.back().empty()) parts.pop_back();
  NumberList list;
  for (const std::string_view part : parts) {
    const std::vector<std::string_view> ends = split(part, '-');
    const std::optional<std::uint64_t> first = parse_end(ends.front(), least);
    const std::optional<std::uint64_t> last = parse_end(ends.back(), UINT64_MAX);
    if (part.empty() || ends.size() > 2 || !first || !last || *first < least || *last < *first) return std::nullopt;
    list.runs_.push_back({*first, *last});
  }
  return list;
}

bool NumberList::contains(std::uint64_t number) const {
  return std::ranges::any_of(runs_, [&](Run run) { return run.first <= number && number <= run.last; });
}

}  // namespace heddle
