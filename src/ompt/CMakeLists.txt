if(NOT TARGET heddle_omp_tools)
  target_sources(heddle_runtime PRIVATE absent.cpp)
  return()
endif()

# Unused, but so it is still compiled and linted.
heddle_add_guest_library(heddle_ompt_absent OBJECT absent.cpp)

target_link_libraries(heddle_runtime PUBLIC heddle_omp_tools)
target_sources(heddle_runtime PRIVATE
  callbacks.cpp
  device_trace.cpp
  devices.cpp
  discovery.cpp
  entry_points.cpp
  region_events.cpp
  synchronization_events.cpp
  target_events.cpp
  task_events.cpp
  threads.cpp
  tool.cpp)
