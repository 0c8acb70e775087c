# For modules and tools.
add_library(heddle_debug STATIC kernel_name.cpp object.cpp source.cpp variables.cpp)
target_link_libraries(heddle_debug PUBLIC heddle_support PkgConfig::libdw)
