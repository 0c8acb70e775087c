target_sources(heddle_runtime PRIVATE intel.cpp settings.cpp)
