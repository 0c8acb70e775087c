target_sources(heddle_runtime PRIVATE atomic.cpp)
# Integers wrap, as they do in the processor's own atomic instructions.
set_source_files_properties(atomic.cpp TARGET_DIRECTORY heddle_runtime PROPERTIES
  COMPILE_OPTIONS "-fwrapv;-Os" SKIP_PRECOMPILE_HEADERS ON)
