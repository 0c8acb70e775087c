target_sources(heddle_runtime PRIVATE
  loop.cpp
  parallel.cpp
  synchronization.cpp
  task.cpp
  task_reduction.cpp)
target_sources(heddle_runtime PRIVATE target.cpp)
