target_sources(heddle_runtime PRIVATE
  loop.cpp
  parallel.cpp
  synchronization.cpp
  target.cpp
  task.cpp
  task_reduction.cpp)
