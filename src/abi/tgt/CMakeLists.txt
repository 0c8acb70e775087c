target_sources(heddle_runtime PRIVATE
  clause_items.cpp
  checking.cpp
  constructs.cpp
  copy_routines.cpp
  device_routines.cpp
  flang_kernels.cpp
  interop.cpp
  memory_routines.cpp
  registration.cpp
  replay.cpp
  strided_update.cpp)
