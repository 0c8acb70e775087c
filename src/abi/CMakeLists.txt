add_subdirectory(omp)
