# A user's project. It finds an installed Heddle, or takes the one that FETCHCONTENT_SOURCE_DIR_HEDDLE names.
cmake_minimum_required(VERSION 4.4)
project(User LANGUAGES ${LANGUAGES})

if(FETCHCONTENT_SOURCE_DIR_HEDDLE)
  include(FetchContent)
  FetchContent_Declare(Heddle GIT_REPOSITORY unused)
  FetchContent_MakeAvailable(Heddle)
else()
  find_package(Heddle 0.1 REQUIRED)
endif()

set(C c)
set(CXX cpp)
set(Fortran f90)
foreach(language IN LISTS LANGUAGES)
  add_executable(in_${${language}} team.${${language}})
  target_link_libraries(in_${${language}} PRIVATE Heddle::OpenMP)
endforeach()
