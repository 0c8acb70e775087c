#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "check/finding.hpp"

/// The log that checked processes append to, and the SARIF file that is made of it. Each line of the log is a SARIF
/// result, or `kCheckedLine` from a process that has begun to check.
namespace heddle::check {

inline constexpr std::string_view kCheckedLine = "{}\n";

/// `text` is the whole report.
std::string log_line(const Finding& finding, const std::string& text);

struct Outcome {
  bool was_checked = false;
  std::size_t errors = 0;
  std::string sarif;
};

/// Results that several processes share come once.
Outcome read_log(std::string_view log);

}  // namespace heddle::check
