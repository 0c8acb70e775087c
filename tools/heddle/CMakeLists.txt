add_executable(heddle
  check.cpp
  compile.cpp
  completion.cpp
  draft.cpp
  env.cpp
  flang_jobs.cpp
  gpu_flags.cpp
  info.cpp
  installation.cpp
  launch.cpp
  main.cpp
  manual.cpp
  merge.cpp
  profile.cpp
  program.cpp
  ranks.cpp
  record.cpp
  recordings.cpp
  run.cpp
  scratch_folder.cpp
  subcommands.cpp
  supervise.cpp
  ../../src/record/file/path.cpp
  ../../src/record/selection.cpp
  ../audit/elf_object.cpp)
set_target_properties(heddle PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_BIN_DIR}")
target_include_directories(heddle PRIVATE "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(heddle PRIVATE heddle_findings heddle_support CLI11::CLI11 fmt::fmt-header-only)
target_link_options(heddle PRIVATE LINKER:--as-needed LINKER:--gc-sections)
set_source_files_properties(completion.cpp env.cpp main.cpp manual.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS "HEDDLE_LIBDIR=\"${HEDDLE_INSTALL_LIBDIR}\"")
target_link_libraries(heddle PRIVATE heddle_profile_setup)
add_dependencies(heddle heddle_audit heddle_library)
configure_file(compiler.cfg "${HEDDLE_MODULE_DIR}/compiler.cfg" COPYONLY)
