# What the command needs in order to refuse bad options, to start a trace and to merge traces.
add_library(heddle_profile_setup STATIC
  merge.cpp options.cpp trace_file.cpp "${PROJECT_SOURCE_DIR}/src/config/scanner.cpp"
  "${PROJECT_SOURCE_DIR}/src/config/setting_kinds.cpp")
target_include_directories(heddle_profile_setup PUBLIC "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(heddle_profile_setup PUBLIC heddle_support)

if(NOT HEDDLE_TOOLS OR NOT TARGET heddle_omp_tools)
  return()
endif()
find_path(HEDDLE_XXHASH_DIR xxhash.h REQUIRED)

heddle_add_module(profile
  callbacks.cpp crash.cpp dependences.cpp profile.cpp report.cpp sites.cpp thread_log.cpp timeline.cpp tool.cpp
  transfers.cpp)
target_link_libraries(heddle_profile PRIVATE heddle_profile_setup heddle_debug heddle_omp_tools nlohmann_json::nlohmann_json)
target_include_directories(heddle_profile SYSTEM PRIVATE "${HEDDLE_XXHASH_DIR}")
target_link_options(heddle_profile PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
add_dependencies(heddle heddle_profile)
