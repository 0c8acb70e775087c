target_sources(heddle_support PRIVATE affinity.cpp call.S file.cpp futex.cpp loaded_code.cpp module.cpp needed.cpp report.cpp signals.cpp thread.cpp
  output_path.cpp rank.cpp written_pages.cpp)
