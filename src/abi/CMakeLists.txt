add_subdirectory(omp)
add_subdirectory(tgt)
