target_sources(heddle_runtime PRIVATE environment.cpp timing.cpp)
target_sources(heddle_runtime PRIVATE lock.cpp pause.cpp team.cpp tool.cpp)
