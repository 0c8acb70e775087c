# The device runtime, as NVPTX bitcode. It is built by Clang 22 whichever compiler builds the rest.
set(sources atomics cancellation debug dynamic_loops fortran globals kernel libc memory ompx open_tasks queries
            reductions static_loops sync tasks)

foreach(name IN LISTS sources)
  set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/${name}.bc")
  add_custom_command(OUTPUT "${bitcode}"
    COMMAND "${HEDDLE_CLANGXX}" "-I${PROJECT_SOURCE_DIR}/src" @compile_flags.txt $<$<BOOL:${HEDDLE_WERROR}>:-Werror>
            -O2 -Xclang -disable-llvm-passes -emit-llvm -MD -MF "${bitcode}.d"
            -c "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp" -o "${bitcode}"
    DEPENDS ${name}.cpp compile_flags.txt
    DEPFILE "${bitcode}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND parts "${bitcode}")
endforeach()

# The pipeline stops before the passes that settle `__builtin_constant_p`, which must wait for the program's code.
# Clang's driver looks for the archive by this name when it links a kernel ahead of time.
set(archive "${HEDDLE_MODULE_DIR}/nvptx/libompdevice.a")
file(MAKE_DIRECTORY "${HEDDLE_MODULE_DIR}/nvptx")
add_custom_command(OUTPUT "${HEDDLE_DEVICE_RUNTIME}" "${archive}"
  COMMAND "${HEDDLE_LLVM_BIN_DIR}/llvm-link" ${parts} -o linked.bc
  COMMAND "${HEDDLE_LLVM_BIN_DIR}/opt" "-passes=thinlto-pre-link<O2>" linked.bc -o "${HEDDLE_DEVICE_RUNTIME}"
  COMMAND "${HEDDLE_LLVM_BIN_DIR}/llvm-ar" rcs "${archive}" "${HEDDLE_DEVICE_RUNTIME}"
  DEPENDS ${parts}
  VERBATIM)
add_custom_target(heddle_device_runtime ALL DEPENDS "${HEDDLE_DEVICE_RUNTIME}")
