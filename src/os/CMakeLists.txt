target_sources(heddle_support PRIVATE call.S futex.cpp module.cpp report.cpp)
