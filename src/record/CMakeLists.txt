# The file, and what both the recorder and the readers need.
add_library(heddle_recording STATIC
  arena.cpp difference.cpp elf_file.cpp progress.cpp range.cpp selection.cpp type.cpp wording.cpp
  file/compression.cpp file/database.cpp file/hash.cpp file/mirror.cpp file/path.cpp file/recording.cpp file/writer.cpp)
target_link_libraries(heddle_recording PUBLIC heddle_debug PRIVATE PkgConfig::recording)

heddle_add_module(record dwarf_layout.cpp inventory.cpp labels.cpp recorder.cpp session.cpp tracked_memory.cpp
  variable_types.cpp ../offload/source.cpp)
target_link_libraries(heddle_record PRIVATE heddle_recording)
