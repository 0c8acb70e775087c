# The two lowest layers hold no state, so modules and tools link their own copy.
heddle_add_guest_library(heddle_support STATIC)
heddle_add_guest_library(heddle_cxx_support OBJECT os/cxx_support.cpp)

# Everything from sync up, for the shared library and the unit tests.
heddle_add_guest_library(heddle_runtime OBJECT)
target_link_libraries(heddle_runtime PUBLIC heddle_support)
# GCC would read two fields that it has just stored with one wide load, which stalls for as long as a barrier takes.
target_compile_options(heddle_runtime PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>)

add_subdirectory(base)
add_subdirectory(os)
add_subdirectory(sync)
add_subdirectory(config)
add_subdirectory(core)
add_subdirectory(device)
add_subdirectory(offload)
add_subdirectory(ompt)
add_subdirectory(abi)
if(HEDDLE_COMMAND)
  add_subdirectory(check)
endif()
if(HEDDLE_TOOLS)
  add_subdirectory(debug)
  add_subdirectory(device/isolated)
  add_subdirectory(record)
endif()
if(HEDDLE_GPU)
  add_subdirectory(device/gpu)
  add_subdirectory(device/bitcode)
  add_subdirectory(device/cuda)
  add_subdirectory(device/emu)
endif()

file(GLOB symbol_tables CONFIGURE_DEPENDS abi/*/symbols.txt)
set(export_script "${CMAKE_CURRENT_BINARY_DIR}/exports.ld")
add_custom_command(OUTPUT "${export_script}"
  COMMAND "${CMAKE_COMMAND}" "-DTABLES=${symbol_tables}" "-DOUTPUT=${export_script}"
          -P "${PROJECT_SOURCE_DIR}/cmake/GenerateExports.cmake"
  DEPENDS ${symbol_tables} "${PROJECT_SOURCE_DIR}/cmake/GenerateExports.cmake"
  VERBATIM)

# threadpoolctl knows an OpenMP runtime by the start of its file name.
add_library(heddle_library SHARED "${export_script}")
set_target_properties(heddle_library PROPERTIES
  OUTPUT_NAME omp-heddle SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "$<1:${HEDDLE_LIB_DIR}>" LINK_DEPENDS "${export_script}"
  EXPORT_NAME library)
# Whatever linker the rest uses. LLD takes the script's versioned aliases for plain names, with no error.
set_target_properties(heddle_library PROPERTIES LINKER_TYPE BFD)
target_link_libraries(heddle_library PRIVATE heddle_runtime "${export_script}")
target_link_options(heddle_library PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
heddle_link_libc_only(heddle_library)

file(MAKE_DIRECTORY "${HEDDLE_ALIAS_DIR}")
foreach(alias libomp.so libomp.so.5 libiomp5.so libgomp.so libgomp.so.1 libomptarget.so libomptarget.so.22.1
    libomp-heddle.so.1)
  file(CREATE_LINK ../../libomp-heddle.so.1 "${HEDDLE_ALIAS_DIR}/${alias}" SYMBOLIC)
endforeach()

# What users link. The aliases answer the compiler's own -lgomp or -lomp. An RPATH, unlike a RUNPATH, also serves the
# program's libraries, so those built for another runtime get Heddle too.
add_library(heddle_openmp INTERFACE)
add_library(Heddle::OpenMP ALIAS heddle_openmp)
set_target_properties(heddle_openmp PROPERTIES EXPORT_NAME OpenMP)
target_compile_options(heddle_openmp INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-fopenmp>")
target_link_libraries(heddle_openmp INTERFACE heddle_library)
target_link_directories(heddle_openmp INTERFACE
  "$<BUILD_INTERFACE:${HEDDLE_ALIAS_DIR}>" "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${HEDDLE_INSTALL_LIBDIR}/heddle/aliases>")
target_link_options(heddle_openmp INTERFACE "$<HOST_LINK:-fopenmp;LINKER:--disable-new-dtags>")
