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
set(load_first "-Wl,--push-state,--no-as-needed,${runtime},--pop-state,-rpath,${runtime_folder}")
# The loader's audit library can link nothing. Functions of programs and tools are called through erased types.
set(applies "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,heddle_audit>>")
target_compile_options(heddle_options INTERFACE
  "$<$<AND:${applies},$<COMPILE_LANGUAGE:C,CXX>>:-fsanitize=${HEDDLE_SANITIZE};-fno-sanitize=function,vptr;-fno-sanitize-recover=all>")
target_link_options(heddle_options INTERFACE
  "$<${applies}:${load_first};-fsanitize=${HEDDLE_SANITIZE};-fno-sanitize=function,vptr;-shared-libsan>")
# These builds are made for one run of the tests, and reading the standard headers would take most of their time.
foreach(header algorithm array atomic cstdio cstring deque functional map memory mutex optional span string
               unordered_map variant vector)
  target_precompile_headers(heddle_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()
cmake_language(DEFER CALL set_target_properties heddle_audit PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# The programs that tests build must load that runtime first, so each compiler gets a script that stands in for it.
set(HEDDLE_SANITIZING_COMPILERS "${PROJECT_BINARY_DIR}/sanitizing-compilers")
foreach(compiler CLANG CLANGXX FLANG GCC GXX GFORTRAN)
  if(NOT HEDDLE_${compiler})
    continue()
  endif()
  # The thread sanitizer must also see how a program synchronises by itself.
  set(instrument "")
  if(kind STREQUAL "tsan" AND compiler MATCHES "^CLANG")
    set(instrument "-Xarch_host -fsanitize=thread -fno-sanitize-link-runtime")
  endif()
  cmake_path(GET HEDDLE_${compiler} FILENAME name)
  file(CONFIGURE OUTPUT "${HEDDLE_SANITIZING_COMPILERS}/${name}" @ONLY CONTENT "#!/bin/sh
link=${load_first}
case \" $* \" in *' -'[cES]' '* | *' -fsyntax-only '* | *' -dumpmachine '*) link= ;; esac
exec '${HEDDLE_${compiler}}' ${instrument} $link \"$@\"
")
  file(CHMOD "${HEDDLE_SANITIZING_COMPILERS}/${name}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(HEDDLE_${compiler} "${HEDDLE_SANITIZING_COMPILERS}/${name}")
endforeach()
