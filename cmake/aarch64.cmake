# The toolchain of the preset aarch64: Debian's cross GCC, with qemu-user to run what it builds.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(HEDDLE_CROSS_TRIPLE aarch64-linux-gnu)
set(CMAKE_C_COMPILER ${HEDDLE_CROSS_TRIPLE}-gcc)
set(CMAKE_CXX_COMPILER ${HEDDLE_CROSS_TRIPLE}-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/${HEDDLE_CROSS_TRIPLE})
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/${HEDDLE_CROSS_TRIPLE}/pkgconfig)
