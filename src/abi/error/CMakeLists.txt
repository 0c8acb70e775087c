target_sources(heddle_runtime PRIVATE directive.cpp)
