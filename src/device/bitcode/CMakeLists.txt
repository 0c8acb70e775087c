# For the programs that compile bitcode images. Each links LLVM itself, mostly through heddle_llvm.
add_library(heddle_llvm INTERFACE)
target_link_libraries(heddle_llvm INTERFACE "${HEDDLE_LLVM_LIBRARY}")

add_library(heddle_bitcode STATIC compiler.cpp runtime.S)
target_include_directories(heddle_bitcode SYSTEM PUBLIC "${HEDDLE_LLVM_INCLUDE_DIR}")
target_link_libraries(heddle_bitcode PUBLIC heddle_support)
set_source_files_properties(runtime.S PROPERTIES
  COMPILE_DEFINITIONS "HEDDLE_DEVICE_RUNTIME=\"${HEDDLE_DEVICE_RUNTIME}\"" OBJECT_DEPENDS "${HEDDLE_DEVICE_RUNTIME}")
add_dependencies(heddle_bitcode heddle_device_runtime)

# A program in lib/heddle, such as a compiler that a module starts with gpu::compile("NAME", ...). Its target is heddle_NAME.
function(heddle_add_compiler name)
  add_executable(heddle_${name} ${ARGN})
  target_link_libraries(heddle_${name} PRIVATE heddle_bitcode heddle_llvm)
  set_target_properties(heddle_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}")
endfunction()

heddle_add_compiler(mend-flang mend_flang.cpp)
