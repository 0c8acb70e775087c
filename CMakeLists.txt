cmake_minimum_required(VERSION 4.4)

if(DEFINED PROJECT_NAME AND NOT CMAKE_PROJECT_VERSION)
  set(parent_has_no_version ON)
endif()
project(Heddle VERSION 0.1.0 DESCRIPTION "A fast drop-in OpenMP runtime" LANGUAGES C CXX ASM)
if(parent_has_no_version)  # CMake has just given it Heddle's.
  foreach(suffix "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${suffix} CACHE)
  endforeach()
endif()

option(HEDDLE_INSTALL "Add the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Layout.cmake)
include(cmake/Targets.cmake)
include(cmake/Toolchains.cmake)
include(cmake/Parts.cmake)
include(cmake/OmpTools.cmake)
include(cmake/Sanitizers.cmake)

add_subdirectory(src)
if(HEDDLE_GPU)
  add_subdirectory(gpu)
endif()
add_subdirectory(tools)

if(HEDDLE_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND HEDDLE_GPU AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(bench/transfers EXCLUDE_FROM_ALL)
endif()

if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
