target_sources(heddle_support PRIVATE text.cpp)
