target_sources(heddle_runtime PRIVATE environment.cpp lock.cpp pause.cpp team.cpp timing.cpp tool.cpp)
