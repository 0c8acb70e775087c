heddle_add_module(cuda code.cpp cuda_device.cpp driver.cpp fixed_memory.cpp memory_pool.cpp staged_stream.cpp)
target_link_libraries(heddle_cuda PRIVATE heddle_device_support heddle_gpu_host)

add_library(heddle_ptx OBJECT compiler.cpp unroll.cpp)
target_link_libraries(heddle_ptx PUBLIC heddle_bitcode)
heddle_add_compiler(cuda-compile $<TARGET_OBJECTS:heddle_ptx>)
add_dependencies(heddle_cuda heddle_cuda-compile)

# The same with what it needs of LLVM inside, a fifth of the shared library's size, for the GPU bundle.
execute_process(
  COMMAND "${HEDDLE_LLVM_BIN_DIR}/llvm-config" --link-static --libfiles nvptx passes linker bitreader
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
separate_arguments(llvm_archives)
add_executable(heddle_cuda-compile-static EXCLUDE_FROM_ALL $<TARGET_OBJECTS:heddle_ptx>)
target_link_libraries(heddle_cuda-compile-static PRIVATE heddle_bitcode ${llvm_archives} -l:libz.a -l:libzstd.a)
target_link_options(heddle_cuda-compile-static PRIVATE
  -fuse-ld=lld -s LINKER:--gc-sections LINKER:--icf=all -no-pie)
set_target_properties(heddle_cuda-compile-static PROPERTIES
  OUTPUT_NAME cuda-compile RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/static")
