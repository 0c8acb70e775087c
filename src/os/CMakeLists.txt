target_sources(heddle_support PRIVATE
  affinity.cpp call.S file.cpp futex.cpp loaded_code.cpp module.cpp needed.cpp output_path.cpp rank.cpp report.cpp
  resources.cpp signals.cpp spawn.cpp thread.cpp written_pages.cpp)

# For all but the runtime, which has cxx_support.cpp.
target_sources(heddle_support PRIVATE out_of_memory.cpp)
set_source_files_properties(out_of_memory.cpp TARGET_DIRECTORY heddle_support PROPERTIES
  COMPILE_OPTIONS "-fexceptions;-frtti" SKIP_PRECOMPILE_HEADERS ON)
target_link_options(heddle_support INTERFACE
  "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>>:LINKER:--wrap=setenv,--undefined=__wrap_setenv>")
# A module has its own copy of the C++ library, so that it can choose what a failing `new` does.
target_link_options(heddle_support INTERFACE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>:LINKER:--gc-sections,-Bsymbolic-functions>")
