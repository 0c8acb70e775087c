# With the asan preset the parsers report their coverage too. In other builds the search is blind, and much quicker.
add_executable(heddle_fuzzer main.cpp parsers.cpp recordings.cpp
  "$<FILTER:$<TARGET_OBJECTS:heddle_recordings>,EXCLUDE,/main.cpp>")
set_target_properties(heddle_fuzzer PROPERTIES OUTPUT_NAME fuzzer)
target_include_directories(heddle_fuzzer PRIVATE ../support "${PROJECT_SOURCE_DIR}/tools")
target_compile_options(heddle_fuzzer PRIVATE -O1 -fsanitize=fuzzer -fvisibility=default)
# Clang would put the C++ library before the sanitizer, which must be loaded first.
target_link_options(heddle_fuzzer PRIVATE -fsanitize=fuzzer -nostdlib++)
target_link_libraries(heddle_fuzzer PRIVATE heddle_runtime heddle_findings "$<TARGET_PROPERTY:heddle_recordings,LINK_LIBRARIES>"
  stdc++)
