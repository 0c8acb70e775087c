cmake_minimum_required(VERSION 3.25)
project(Heddle VERSION 0.1.0 DESCRIPTION "A fast drop-in OpenMP runtime" LANGUAGES C CXX ASM)

option(HEDDLE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Targets.cmake)
include(cmake/Toolchains.cmake)
include(cmake/Gpu.cmake)
include(cmake/OmpTools.cmake)

add_subdirectory(src)
if(HEDDLE_GPU)
  add_subdirectory(gpu)
endif()
add_subdirectory(tools)

if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
