target_sources(heddle_runtime PRIVATE mutex.cpp once.cpp read_mostly_lock.cpp slabs.cpp spinner.cpp waiter.cpp)
