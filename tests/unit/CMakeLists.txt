file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(NOT HEDDLE_GPU)
  list(FILTER sources EXCLUDE REGEX /gpu_test.cpp)
endif()
add_executable(heddle_unit_tests ${sources})
target_link_libraries(heddle_unit_tests PRIVATE heddle_runtime $<TARGET_NAME_IF_EXISTS:heddle_gpu_host> GTest::gtest_main)
target_compile_options(heddle_unit_tests PRIVATE -O1 -fno-rtti)
gtest_discover_tests(heddle_unit_tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

target_compile_definitions(heddle_unit_tests PRIVATE HEDDLE_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs"
  HEDDLE_HWLOC_MODULE="$<$<TARGET_EXISTS:heddle_hwloc>:${HEDDLE_MODULE_DIR}/hwloc.so>")
target_link_libraries(heddle_unit_tests PRIVATE heddle_recording)
