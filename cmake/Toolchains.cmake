# The compilers that build OpenMP programs: tests, benchmarks, examples and GPU code. They need not be the one that
# builds Heddle, and the host runtime builds without any of them.
find_program(HEDDLE_CLANG NAMES clang-22 clang)
find_program(HEDDLE_CLANGXX NAMES clang++-22 clang++)
find_program(HEDDLE_FLANG NAMES flang-22 flang)
find_program(HEDDLE_GCC NAMES gcc)
find_program(HEDDLE_GXX NAMES g++)
find_program(HEDDLE_GFORTRAN NAMES gfortran)

if(HEDDLE_CLANG)
  file(REAL_PATH "${HEDDLE_CLANG}" clang_file)
  cmake_path(GET clang_file PARENT_PATH HEDDLE_LLVM_BIN_DIR)
endif()
