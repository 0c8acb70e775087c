// The routines that format a thread's affinity. LLVM's omp.h renames them to ompc_*.

#include "base/compiler.hpp"
#include "core/team/affinity_display.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Thread;

namespace {

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

/// As much as fits, and the length of the whole.
std::size_t copy_out(const std::string& text, char* buffer, std::size_t size) {
  if (buffer != nullptr && size > 0) buffer[text.copy(buffer, size - 1)] = '\0';
  return text.size();
}

}  // namespace

HEDDLE_EXPORT void omp_set_affinity_format(const char* format) { core::set_affinity_format(or_empty(format)); }

HEDDLE_EXPORT std::size_t omp_get_affinity_format(char* buffer, std::size_t size) {
  return copy_out(core::affinity_format(), buffer, size);
}

HEDDLE_EXPORT std::size_t omp_capture_affinity(char* buffer, std::size_t size, const char* format) {
  return copy_out(core::describe_affinity(Thread::current(), or_empty(format)), buffer, size);
}

HEDDLE_EXPORT void omp_display_affinity(const char* format) {
  core::display_affinity(Thread::current(), or_empty(format));
}
