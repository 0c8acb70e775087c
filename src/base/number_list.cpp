#include "base/number_list.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace heddle {

std::optional<NumberList> NumberList::parse(std::string_view text, std::uint64_t least) {
  std::vector<std::string_view> parts = split(text, ',');
  // A shell loop that builds a list leaves a comma at its end.
  if (parts.size() > 1 && parts.back().empty()) parts.pop_back();
  NumberList list;
  for (const std::string_view part : parts) {
    const std::vector<std::string_view> ends = split(part, '-');
    const std::optional<std::uint64_t> first = ends.front().empty() ? least : parse_decimal(ends.front());
    const std::optional<std::uint64_t> last = ends.back().empty() ? UINT64_MAX : parse_decimal(ends.back());
    if (part.empty() || ends.size() > 2 || !first || !last || *first < least || *last < *first) return std::nullopt;
    list.runs_.push_back({*first, *last});
  }
  return list;
}

bool NumberList::contains(std::uint64_t number) const {
  return std::ranges::any_of(runs_, [&](Run run) { return run.first <= number && number <= run.last; });
}

}  // namespace heddle
