target_sources(heddle_runtime PRIVATE timing.cpp)
