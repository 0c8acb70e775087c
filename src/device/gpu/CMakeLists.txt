# What the cuda and emu modules share. It does not need LLVM.
add_library(heddle_gpu_host STATIC compile.cpp disk_cache.cpp gpu_device.cpp launch_shape.cpp messages.cpp)
target_include_directories(heddle_gpu_host SYSTEM PRIVATE "${HEDDLE_XXHASH_DIR}")
target_link_libraries(heddle_gpu_host PUBLIC heddle_support)
