# With the asan preset the parsers report their coverage. In other builds the search is blind, and much quicker.
execute_process(COMMAND "${HEDDLE_CLANGXX}" "-print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a"
  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${libfuzzer}" OR HEDDLE_SANITIZE STREQUAL "thread")
  return()
endif()
add_executable(heddle_fuzzer main.cpp parsers.cpp recordings.cpp
  "$<FILTER:$<TARGET_OBJECTS:heddle_recordings>,EXCLUDE,/main.cpp>")
set_target_properties(heddle_fuzzer PROPERTIES OUTPUT_NAME fuzzer)
target_include_directories(heddle_fuzzer PRIVATE ../support "${PROJECT_SOURCE_DIR}/tools")
target_compile_options(heddle_fuzzer PRIVATE -O1 -fvisibility=default)
target_link_libraries(heddle_fuzzer PRIVATE
  heddle_runtime heddle_findings "$<TARGET_PROPERTY:heddle_recordings,LINK_LIBRARIES>" "${libfuzzer}")
