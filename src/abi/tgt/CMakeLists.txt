target_sources(heddle_runtime PRIVATE
  clause_items.cpp
  constructs.cpp
  device_routines.cpp
  memory_routines.cpp
  registration.cpp)
