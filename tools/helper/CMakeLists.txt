add_executable(heddle_device_helper accesses.cpp faults.cpp gates.cpp main.cpp server.cpp)
set_target_properties(heddle_device_helper PROPERTIES
  OUTPUT_NAME device-helper RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}" ENABLE_EXPORTS ON BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/aliases")
target_include_directories(heddle_device_helper PRIVATE "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(heddle_device_helper PRIVATE heddle_channel)
target_link_options(heddle_device_helper PRIVATE -pie LINKER:--disable-new-dtags)
add_dependencies(heddle_device_helper heddle_library)
