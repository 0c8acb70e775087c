add_library(heddle_driver_double SHARED Inputs/driver_double.cpp Inputs/module_reader.cpp)
target_link_libraries(heddle_driver_double PRIVATE heddle_options)
target_compile_options(heddle_driver_double PRIVATE -O1)
set_target_properties(heddle_driver_double PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/driver-double")
