add_library(heddle_validator MODULE device.cpp host.cpp tool.cpp)
target_link_libraries(heddle_validator PRIVATE heddle_options heddle_omp_tools)
set_target_properties(heddle_validator PROPERTIES PREFIX "" OUTPUT_NAME validator)
