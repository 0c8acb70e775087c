find_package(GTest REQUIRED)
include(GoogleTest)

if(HEDDLE_GPU)
  add_subdirectory(cuda)
endif()
add_subdirectory(model)
add_subdirectory(unit)

# Whole programs run under lit: one CTest test for each folder that has a lit.local.cfg.
find_program(HEDDLE_LIT NAMES lit lit.py HINTS "${HEDDLE_LLVM_BIN_DIR}" "${HEDDLE_LLVM_BIN_DIR}/../build/utils/lit" REQUIRED)
configure_file(lit.site.cfg.in lit.site.cfg @ONLY)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */lit.local.cfg)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH name)
  add_test(NAME programs.${name} COMMAND "${HEDDLE_LIT}" --succinct --verbose "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set_tests_properties(programs.${name} PROPERTIES TIMEOUT 900 RUN_SERIAL ON)
endforeach()
