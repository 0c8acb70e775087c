target_sources(heddle_runtime PRIVATE allocate.cpp constants.cpp device_memory.cpp handles.cpp)
