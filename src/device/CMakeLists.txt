# What the runtime and the device modules both use. A module gets a mutex of its own from here.
heddle_add_guest_library(heddle_device_support STATIC
  fault.cpp host_heap.cpp image_format.cpp ../sync/mutex.cpp ../sync/spinner.cpp)
target_link_libraries(heddle_device_support PUBLIC heddle_support)
target_link_libraries(heddle_runtime PUBLIC heddle_device_support)

target_sources(heddle_runtime PRIVATE cpu/cpu_device.cpp)
