#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "check/finding.hpp"
#include "check/suppressions.hpp"
#include "config/check_settings.hpp"

namespace heddle::check {

/// Prints findings and logs them, folds repeats, and counts.
class Reporter {
 public:
  Reporter(const config::CheckSettings& settings, Suppressions suppressions);

  void report(const Finding& finding);
  /// For what the program cannot go on from, which no suppression hides. Outside `check` it aborts.
  [[noreturn]] void report_last(const Finding& finding);

  /// Prints the totals, and ends the process if there was an error.
  void conclude() const;

 private:
  void print(const Finding& finding);
  void append_to_log(std::string_view line) const;

  const bool is_checking_;
  const std::string log_;
  const Suppressions suppressions_;
  std::set<std::string> seen_;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
  std::size_t repeats_ = 0;
  std::size_t suppressed_ = 0;
};

/// "heddle: error: KIND: ..." and all that follows.
std::string render(const Finding& finding);

}  // namespace heddle::check
