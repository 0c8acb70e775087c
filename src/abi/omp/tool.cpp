// What programs call to reach a tool.

#include "ompt/tool.hpp"

#include <dlfcn.h>

#include "base/compiler.hpp"

using namespace heddle;

HEDDLE_EXPORT int omp_control_tool(int command, int modifier, void* argument) {
  return ompt::control_tool(command, modifier, argument, HEDDLE_CALLER);
}

// Having this makes the linker export a program's own. A search that finds it first goes on to the next.
HEDDLE_EXPORT void* ompt_start_tool(unsigned openmp_version, const char* runtime_version) {
  const auto next = reinterpret_cast<decltype(&ompt_start_tool)>(dlsym(RTLD_NEXT, "ompt_start_tool"));
  return next != nullptr ? next(openmp_version, runtime_version) : nullptr;
}
