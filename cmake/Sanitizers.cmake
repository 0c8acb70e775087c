# Builds Heddle itself with Clang's sanitizers, for its tests. See docs/testing.md.
set(HEDDLE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")
if(NOT HEDDLE_SANITIZE)
  return()
endif()

# All files of a process must share one copy of the sanitizer's runtime.
string(REGEX REPLACE "^(.).*" "\\1san" kind "${HEDDLE_SANITIZE}")
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" "-print-file-name=libclang_rt.${kind}-${CMAKE_SYSTEM_PROCESSOR}.so"
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${runtime}")
  message(FATAL_ERROR "HEDDLE_SANITIZE=${HEDDLE_SANITIZE} needs Clang, and its ${runtime}")
endif()
cmake_path(GET runtime PARENT_PATH runtime_folder)
set(HEDDLE_LOAD_SANITIZER "-Wl,--push-state,--no-as-needed,${runtime},--pop-state,-rpath,${runtime_folder}")
# The audit library can link nothing, and the plugin is loaded by Clang.
set(target "$<TARGET_PROPERTY:NAME>")
set(applies "$<NOT:$<IN_LIST:${target},heddle_audit$<SEMICOLON>heddle_instrument>>")
# Functions of programs and tools are called through erased types.
target_compile_options(heddle_options INTERFACE
  "$<$<AND:${applies},$<COMPILE_LANGUAGE:C,CXX>>:-fsanitize=${HEDDLE_SANITIZE};-fno-sanitize=function,vptr;-fno-sanitize-recover=all>")
target_link_options(heddle_options INTERFACE
  "$<${applies}:${HEDDLE_LOAD_SANITIZER};-fsanitize=${HEDDLE_SANITIZE};-fno-sanitize=function,vptr;-shared-libsan>")
# Neither sanitizer can follow the emulator from one fiber's stack to another, so there they watch all other memory.
set(ignore_stacks_asan "SHELL:-mllvm -asan-stack=0")
set(ignore_stacks_tsan "SHELL:-mllvm -tsan-instrument-func-entry-exit=0")
target_compile_options(heddle_options INTERFACE "$<$<STREQUAL:${target},heddle_emu>:${ignore_stacks_${kind}}>")
# The compilers for GPU code are started with no environment to take options from. LLVM's allocators mark memory in
# their headers and clear the marks in a library that has no sanitizer.
file(CONFIGURE OUTPUT sanitizer_options.c CONTENT [[
__attribute__((weak, visibility("default"))) const char* __asan_default_options(void) {
  return "detect_leaks=0:allow_user_poisoning=0";
}
]])
set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
target_sources(heddle_options INTERFACE "$<${is_program}:${PROJECT_BINARY_DIR}/sanitizer_options.c>")
# These builds are made for one run of the tests. Most of their time would go to optimising the commands, and to reading
# the standard headers. An option for the compiler proper wins over those of single files.
target_compile_options(heddle_options INTERFACE "$<$<AND:${is_program},$<COMPILE_LANGUAGE:CXX>>:SHELL:-Xclang -O0>")
foreach(header algorithm array atomic cstdio cstring deque functional map memory mutex optional span string
               unordered_map variant vector)
  target_precompile_headers(heddle_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()
cmake_language(DEFER CALL set_target_properties heddle_audit PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
