# These run once, so what counts is how few pages they touch.
set(run_once
  allocator_syntax.cpp display.cpp place_list.cpp place_syntax.cpp scanner.cpp setting_kinds.cpp setting_table.cpp
  settings.cpp team_syntax.cpp topology.cpp)
target_sources(heddle_runtime PRIVATE places.cpp ${run_once})
set_source_files_properties(${run_once} TARGET_DIRECTORY heddle_runtime PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

if(heddle_hwloc_FOUND)
  heddle_add_module(hwloc hwloc/module.cpp)
  target_link_libraries(heddle_hwloc PRIVATE PkgConfig::heddle_hwloc)
  add_dependencies(heddle_runtime heddle_hwloc)
else()
  message(STATUS "Without hwloc, each processor counts as a core, and memory is not placed on NUMA nodes")
endif()
