target_sources(heddle_support PRIVATE affinity.cpp call.S file.cpp futex.cpp module.cpp report.cpp)
