find_package(Boost REQUIRED COMPONENTS context)

set(sync "${PROJECT_SOURCE_DIR}/src/sync")
add_executable(heddle_model_tests checker.cpp checker_test.cpp memory.cpp sync_test.cpp
  "${sync}/mutex.cpp" "${sync}/read_mostly_lock.cpp" "${sync}/spinner.cpp" "${sync}/waiter.cpp")
target_include_directories(heddle_model_tests BEFORE PRIVATE replacement ..)
target_link_libraries(heddle_model_tests PRIVATE heddle_support Boost::context GTest::gtest_main)
set_source_files_properties(checker_test.cpp sync_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
gtest_discover_tests(heddle_model_tests TEST_PREFIX model. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
