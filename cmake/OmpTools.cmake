# heddle_omp_tools gives a target the toolchain's <omp-tools.h>. The header lies among Clang's own, which no other
# compiler may see, so it gets a folder to itself.
file(GLOB clang_include_dirs "${HEDDLE_LLVM_BIN_DIR}/../lib/clang/*/include")
find_file(HEDDLE_OMP_TOOLS_HEADER omp-tools.h HINTS ${clang_include_dirs})
if(NOT HEDDLE_OMP_TOOLS_HEADER)
  message(STATUS "omp-tools.h (libomp-dev) is missing: building without the tools interface and the profiler")
  return()
endif()
set(HEDDLE_OMP_TOOLS_DIR "${PROJECT_BINARY_DIR}/omp-tools")
configure_file("${HEDDLE_OMP_TOOLS_HEADER}" "${HEDDLE_OMP_TOOLS_DIR}/omp-tools.h" COPYONLY)

add_library(heddle_omp_tools INTERFACE)
target_include_directories(heddle_omp_tools SYSTEM INTERFACE "${HEDDLE_OMP_TOOLS_DIR}")
