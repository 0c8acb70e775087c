# The compiler plugin of `heddle cc --check`. It takes LLVM from the compiler that loads it.
add_library(heddle_instrument MODULE plugin.cpp)
target_include_directories(heddle_instrument SYSTEM PRIVATE "${HEDDLE_LLVM_INCLUDE_DIR}")
target_include_directories(heddle_instrument PRIVATE "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(heddle_instrument PRIVATE heddle_options)
target_compile_options(heddle_instrument PRIVATE -O1 -fno-rtti)
set_target_properties(heddle_instrument PROPERTIES
  PREFIX "" OUTPUT_NAME instrument LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}")
configure_file(check.cfg "${HEDDLE_MODULE_DIR}/check.cfg" COPYONLY)
