# The toolchain of the preset aarch64, with qemu-user to run what it builds. Debian's cross GCC is too old for Heddle, so
# this is Clang, with Debian's C library and the libraries of GCC 16 that `./dev cross` installs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(HEDDLE_CROSS_TRIPLE aarch64-linux-gnu)
set(c_library /usr/${HEDDLE_CROSS_TRIPLE})
file(GLOB gcc_libraries "${CMAKE_CURRENT_LIST_DIR}/../.cache/aarch64/lib/gcc/*/16*")

set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET ${HEDDLE_CROSS_TRIPLE})
  set(CMAKE_${language}_FLAGS_INIT
    "\"--gcc-install-dir=${gcc_libraries}\" -idirafter ${c_library}/include -B${c_library}/lib -L${c_library}/lib -Qunused-arguments")
endforeach()
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${c_library})
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/${HEDDLE_CROSS_TRIPLE}/pkgconfig)
