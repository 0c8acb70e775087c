# Runs the host suites under the toolchain's emulator. Scripts in bin stand for the compilers and for `heddle run`.
function(heddle_write_script name text)
  file(GENERATE OUTPUT "${HEDDLE_BIN_DIR}/${name}" CONTENT "#!/bin/sh\n${text}\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

# Clang has no libomp for the target, so its programs link Heddle. GCC's link libgomp, and the audit library moves them.
set(for_target "--target=${HEDDLE_CROSS_TRIPLE} -Qunused-arguments -L'${HEDDLE_ALIAS_DIR}'")
heddle_write_script(clang-22 "exec '${HEDDLE_CLANG}' ${for_target} \"$@\"")
heddle_write_script(clang++-22 "exec '${HEDDLE_CLANGXX}' ${for_target} \"$@\"")
foreach(name gcc g++ gfortran)
  heddle_write_script(${name} "exec ${HEDDLE_CROSS_TRIPLE}-${name} '-Wl,-rpath-link,${HEDDLE_LIB_DIR}' \"$@\"")
endforeach()

# On x86, qemu 7.2 lets a sequentially consistent load pass such a store, which Arm forbids and the task deque relies
# on. So each program stays on the processor where it starts.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
heddle_write_script(heddle "[ \"$1 $2\" = 'run --' ] || exit 2
shift 2
exec taskset -c \"$(cut -d ' ' -f 39 /proc/self/stat)\" ${emulator} -E 'LD_AUDIT=${HEDDLE_MODULE_DIR}/audit.so' \"$@\"")

set(HEDDLE_CLANG "${HEDDLE_BIN_DIR}/clang-22" PARENT_SCOPE)
set(HEDDLE_CLANGXX "${HEDDLE_BIN_DIR}/clang++-22" PARENT_SCOPE)
set(HEDDLE_GCC "${HEDDLE_BIN_DIR}/gcc" PARENT_SCOPE)
set(HEDDLE_GXX "${HEDDLE_BIN_DIR}/g++" PARENT_SCOPE)
set(HEDDLE_GFORTRAN "${HEDDLE_BIN_DIR}/gfortran" PARENT_SCOPE)
set(HEDDLE_FLANG NOTFOUND PARENT_SCOPE)  # Debian has its runtime library only for the machine itself.
