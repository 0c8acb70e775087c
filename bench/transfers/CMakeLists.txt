# The runtime's own sources on a simulated machine. Those that threads meet in are compiled again, so that they report
# each access. They come first in the link, which so takes their copies of inline functions.
set(shared_by_threads "/src/.*(sync|core|abi/kmpc)/")
set(report_accesses -fsanitize=thread "SHELL:-mllvm -tsan-instrument-func-entry-exit=0"
                    "SHELL:-mllvm -tsan-instrument-read-before-write=1")

get_target_property(sources heddle_runtime SOURCES)
list(FILTER sources INCLUDE REGEX "${shared_by_threads}")
heddle_add_guest_library(heddle_reporting_runtime OBJECT ${sources} scenarios.c)
target_include_directories(heddle_reporting_runtime BEFORE PUBLIC .)
target_compile_options(heddle_reporting_runtime PRIVATE ${report_accesses} "$<$<COMPILE_LANGUAGE:C>:-fopenmp>")

find_package(Boost REQUIRED COMPONENTS context)
add_executable(heddle_transfers machine.cpp)
target_link_libraries(heddle_transfers PRIVATE heddle_reporting_runtime Boost::context
  "$<FILTER:$<TARGET_OBJECTS:heddle_runtime>,EXCLUDE,heddle_runtime.dir[/.]+(sync|core|abi/kmpc)/>"
  "$<TARGET_PROPERTY:heddle_runtime,LINK_LIBRARIES>")
target_link_options(heddle_transfers PRIVATE
  LINKER:--gc-sections,--wrap=pthread_create,--wrap=sched_yield,--wrap=syscall,--wrap=clock_gettime)
set_target_properties(heddle_transfers PROPERTIES
  OUTPUT_NAME count-transfers RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
