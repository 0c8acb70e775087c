add_subdirectory(gomp)
add_subdirectory(kmpc)
add_subdirectory(omp)
add_subdirectory(tgt)
