target_sources(heddle_support PRIVATE affinity.cpp call.S futex.cpp module.cpp report.cpp)
