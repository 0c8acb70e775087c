target_sources(heddle_runtime PRIVATE by_reference.cpp strings.cpp)
