target_sources(heddle_runtime PRIVATE
  allocations.cpp
  construct.cpp
  copy_plan.cpp
  data_environment.cpp
  device_kinds.cpp
  explicit_copies.cpp
  info.cpp
  library.cpp
  mapping_errors.cpp
  mapping_table.cpp
  private_copies.cpp
  programs.cpp
  registry.cpp
  source.cpp
  stream.cpp
  target.cpp
  wrapping.cpp)
