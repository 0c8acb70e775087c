#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace heddle {

/// Numbers as users list them: "57", "10-20" or "1,90-".
class NumberList {
 public:
  /// Nothing if the text is no such list, or names a number below `least`.
  static std::optional<NumberList> parse(std::string_view text, std::uint64_t least);

  bool contains(std::uint64_t number) const;

 private:
  struct Run {
    std::uint64_t first;
    std::uint64_t last;
  };

  std::vector<Run> runs_;
};

}  // namespace heddle
