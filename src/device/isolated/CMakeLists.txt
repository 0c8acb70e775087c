# For modules and tools.
add_library(heddle_channel STATIC arena.cpp channel.cpp)
target_link_libraries(heddle_channel PUBLIC heddle_device_support)

add_library(heddle_isolated STATIC guarded_heap.cpp helper_process.cpp isolated_device.cpp)
target_link_libraries(heddle_isolated PUBLIC heddle_channel heddle_debug)
add_dependencies(heddle_isolated heddle_device_helper)
