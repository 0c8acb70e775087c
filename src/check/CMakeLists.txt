# What the module shares with the heddle command.
add_library(heddle_findings STATIC sarif.cpp suppressions.cpp)
target_link_libraries(heddle_findings PUBLIC heddle_support PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(diagnosis.cpp sarif.cpp PROPERTIES COMPILE_OPTIONS -O1)

if(NOT HEDDLE_TOOLS)
  return()
endif()
heddle_add_module(check
  blocks.cpp
  checker.cpp
  diagnosis.cpp
  freshness.cpp
  history.cpp
  host_accesses.cpp
  host_memory.cpp
  kernel_faults.cpp
  module.cpp
  reporter.cpp
  transfers.cpp
  ../offload/source.cpp)
target_link_libraries(heddle_check PRIVATE heddle_findings heddle_isolated)
