target_sources(heddle_runtime PRIVATE format.cpp masks.cpp places.cpp)
