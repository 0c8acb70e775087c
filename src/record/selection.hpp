#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/number_list.hpp"

namespace heddle::record {

/// Some of a program's launches.
class Selection {
 public:
  /// `numbers` is like "57", "10-20" or "1,90-", and `kernels` an extended regular expression. Either may be empty, to
  /// take all. Throws a `Problem` that says what is wrong with them.
  Selection(const std::string& numbers, const std::string& kernels);

  bool has_number(std::uint64_t number) const;
  /// Whether any of a kernel's names matches.
  bool has_kernel(const std::vector<std::string>& names) const;

  /// Empty if it takes all.
  const std::string& description() const { return description_; }

 private:
  std::optional<NumberList> numbers_;
  std::shared_ptr<regex_t> kernels_;
  std::string description_;
};

}  // namespace heddle::record
