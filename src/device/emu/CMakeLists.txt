# The emulator is a module that runs kernels, and a program that compiles them. Only the program needs LLVM.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG QUIET COMPONENTS context)
find_program(HEDDLE_LLD ld.lld HINTS "${HEDDLE_LLVM_BIN_DIR}")
if(NOT TARGET Boost::context OR NOT HEDDLE_LLD)
  message(STATUS "Without Boost.Context and LLD, there is no emu device")
  return()
endif()

heddle_add_compiler(emu-compile
  compiler/arithmetic.cpp compiler/instructions.cpp compiler/main.cpp compiler/narrow.cpp compiler/rewrite.cpp
  compiler/thread_loop.cpp compiler/waiting.cpp compiler/watch.cpp)
target_compile_definitions(heddle_emu-compile PRIVATE HEDDLE_LLD="${HEDDLE_LLD}")
target_compile_options(heddle_emu-compile PRIVATE -O1)  # Its time goes to LLVM's own code.

heddle_add_module(emu emu_device.cpp failure.cpp faults.cpp grid.cpp printf.cpp services.cpp stacks.cpp team.cpp
  team_failure.cpp warp.cpp watched.cpp workers.cpp)
target_link_libraries(heddle_emu PRIVATE heddle_gpu_host heddle_device_support Boost::context)
# Compiled kernels import from the module, and the loader finds it by this name among what is already loaded.
target_link_options(heddle_emu PRIVATE LINKER:-soname,heddle-emu.so LINKER:-Bsymbolic-functions LINKER:--exclude-libs,ALL)
add_dependencies(heddle_emu heddle_emu-compile)
