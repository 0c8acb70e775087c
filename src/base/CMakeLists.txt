target_sources(heddle_support PRIVATE number_list.cpp text.cpp)
