#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "check/kinds.hpp"

namespace heddle::check {

/// The findings that a user does not want to see. docs/checking.md has the file's format.
class Suppressions {
 public:
  /// An error names the line and the fix.
  static Result<Suppressions> read(const std::string& path);

  /// `names` are the finding's variable, and the functions, files and "file:line"s of its stack.
  bool match(Kind kind, std::span<const std::string> names) const;

 private:
  struct Rule {
    std::optional<Kind> kind;  ///< Empty for any.
    std::string pattern;       ///< For `fnmatch`.
  };

  static Result<Rule> parse(std::string_view line);

  std::vector<Rule> rules_;
};

}  // namespace heddle::check
