# Sets HEDDLE_GPU if this machine has what the device runtime, the emulator and the cuda device are built with.
find_path(HEDDLE_LLVM_INCLUDE_DIR llvm/IR/Module.h PATHS "${HEDDLE_LLVM_BIN_DIR}/../include" NO_DEFAULT_PATH)
find_library(HEDDLE_LLVM_LIBRARY LLVM-22 HINTS "${HEDDLE_LLVM_BIN_DIR}/../lib")
find_path(HEDDLE_XXHASH_DIR xxhash.h)
find_program(HEDDLE_PTXAS ptxas HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)

if(HEDDLE_CLANGXX AND HEDDLE_LLVM_INCLUDE_DIR AND HEDDLE_LLVM_LIBRARY AND HEDDLE_XXHASH_DIR)
  set(HEDDLE_GPU ON)
  set(HEDDLE_DEVICE_RUNTIME "${PROJECT_BINARY_DIR}/gpu/runtime.bc")
else()
  set(HEDDLE_GPU OFF)
  message(STATUS "Without Clang 22 and the development files of LLVM 22 and xxHash, there is no cuda or emu device")
endif()
