target_sources(heddle_runtime PRIVATE mutex.cpp once.cpp slabs.cpp spinner.cpp waiter.cpp)
