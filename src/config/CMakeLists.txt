target_sources(heddle_runtime PRIVATE places.cpp settings.cpp)
