# The interpreter is an OpenMP program like any other, so each stock compiler builds it against its own runtime.
set(sources disturbance interpreter loops main model program regions targets tasks)
add_custom_target(heddle_random ALL)

# Makes random-NAME in this folder. The remaining arguments are the flags that offloading needs.
function(heddle_add_interpreter name compiler)
  set(objects "")
  foreach(source IN LISTS sources)
    set(object "${source}.${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${compiler}" -std=gnu++23 -O1 -g1 -fno-exceptions -fopenmp "-I${PROJECT_SOURCE_DIR}/tests/support"
              "$<$<STREQUAL:${name},gcc>:-Wno-deprecated-openmp>"  # Clang's default is OpenMP 5.1.
              "$<$<STREQUAL:${source},targets>:${ARGN}>"
              -MD -MF "${object}.d" -MT "${CMAKE_CURRENT_BINARY_DIR}/${object}"
              -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}.cpp" -o "${object}"
      DEPENDS "${source}.cpp" DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  add_custom_command(OUTPUT "random-${name}"
    COMMAND "${compiler}" -fopenmp ${ARGN} ${objects} -o "random-${name}" DEPENDS ${objects} VERBATIM)
  target_sources(heddle_random PRIVATE "random-${name}")
endfunction()

if(HEDDLE_CLANGXX)
  execute_process(COMMAND "${HEDDLE_CLANGXX}" -dumpmachine OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE)
  heddle_add_interpreter(clang "${HEDDLE_CLANGXX}" "-fopenmp-targets=${triple}")
endif()
if(HEDDLE_GXX)
  heddle_add_interpreter(gcc "${HEDDLE_GXX}")
endif()
