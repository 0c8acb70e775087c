#pragma once

#include <string>
#include <string_view>

namespace heddle::core {

class Thread;

/// OMP_AFFINITY_FORMAT, until the program sets another.
std::string affinity_format();
void set_affinity_format(std::string_view format);

/// Fills in the fields of `format`, or of `affinity_format()` if it is empty, for the calling thread.
std::string describe_affinity(const Thread& thread, std::string_view format);

/// Writes that as one line, to the stream that the program's own runtime would use.
void display_affinity(const Thread& thread, std::string_view format);

/// For OMP_DISPLAY_AFFINITY, at the start of an implicit task. All members of a team display if any has news.
void display_affinity_if_changed(const Thread& thread);

}  // namespace heddle::core
