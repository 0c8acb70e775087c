#pragma once

#include <string>
#include <string_view>

/// Names for the files that Heddle writes, such that the processes of a job never take each other's. Only the last
/// part of a path changes, as the folders exist already.
namespace heddle::os {

/// What this process makes of a name that the user gave. "%r" stands for its rank and "%p" for its number. In a job, a
/// name without "%r" gets the rank too: "run.json" becomes "run.rank3.json".
std::string output_path(std::string_view pattern);

/// For when an earlier process, such as this one's parent, has taken `path`: "run.json" becomes "run.pid4711.json".
/// `attempt` counts from 1, as an `exec` keeps the number and the kernel uses numbers again.
std::string spare_output_path(std::string_view path, unsigned attempt);

/// Whether the processes that this one starts might get `path` from `pattern`, by either function. It is false
/// whenever the pattern has "%p".
bool is_output_of(std::string_view pattern, std::string_view path);

}  // namespace heddle::os
