# What `./dev package` makes: a Debian package of each component, and one tarball of them all.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_VENDOR "The Heddle project")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "heddle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Modules share private layouts with the runtime, so the versions must be equal.
set(runtime "heddle (= ${PROJECT_VERSION})")
set(offloading_compiler "clang-22, clang-tools-22, llvm-22, libomp-22-dev")

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME heddle)
# For the packages of programs that link Heddle. CPack's own generator would warn of each module.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/install/shlibs")
file(WRITE "${CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA}" "libomp-heddle 1 heddle (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "heddle-tools, heddle-gpu")
string(CONCAT CPACK_DEBIAN_RUNTIME_DESCRIPTION
  "The runtime and the heddle command. Programs built by Clang, Flang, GCC or\n"
  "gfortran run on it unmodified. It replaces no other runtime until asked to.")

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME heddle-tools)
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "${runtime}, libstdc++6")  # The device process loads it for kernels.
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS "${offloading_compiler}")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "flang-22, gdb")
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The checker of offload mappings, kernel record and replay, and the profiler.")

set(CPACK_DEBIAN_GPU_PACKAGE_NAME heddle-gpu)
# dpkg-shlibdeps misses LLVM behind its link, and the emulator runs the linker when it first meets a kernel.
set(CPACK_DEBIAN_GPU_PACKAGE_DEPENDS "${runtime}, libllvm22, lld-22")
set(CPACK_DEBIAN_GPU_PACKAGE_RECOMMENDS "${offloading_compiler}")
set(CPACK_DEBIAN_GPU_PACKAGE_SUGGESTS flang-22)
set(CPACK_DEBIAN_GPU_DESCRIPTION "The GPU device runtime, the device for NVIDIA's GPUs, and the GPU emulator.")

include(CPack)
