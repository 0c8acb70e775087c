target_sources(heddle_runtime PRIVATE environment.cpp timing.cpp)
