add_subdirectory(audit)
add_subdirectory(heddle)
add_subdirectory(helper)
