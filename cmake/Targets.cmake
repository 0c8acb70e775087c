# What all of Heddle's targets share.
include(CheckCXXSourceCompiles)
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # LLVM is often outside the loader's path.
endif()

check_cxx_source_compiles([[
  #include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  int main() {}
]] HEDDLE_HAS_GCC_16_LIBRARY)
if(NOT HEDDLE_HAS_GCC_16_LIBRARY)
  unset(HEDDLE_HAS_GCC_16_LIBRARY CACHE)
  message(FATAL_ERROR "Heddle needs GCC 16 or later, or Clang 22 with that GCC's libstdc++. ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, with an older or another C++ library.")
endif()

# A parent project's choices that would rename the files or break their exports stop here.
set(CMAKE_DEBUG_POSTFIX "")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)
# One that names no build type does not ask for a slow runtime.
add_compile_options($<$<CONFIG:>:-O3>)
add_compile_definitions($<$<CONFIG:>:NDEBUG>)

add_library(heddle_options INTERFACE)
target_include_directories(heddle_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(heddle_options INTERFACE HEDDLE_VERSION="${PROJECT_VERSION}")
target_compile_options(heddle_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<BOOL:${HEDDLE_WERROR}>:-Werror>")
# The system, or the program that loads a module, may have an older C++ library than the compiler's.
target_link_options(heddle_options INTERFACE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,libstdc++.a)

# A static library of code that runs inside other people's processes, where only libc may be assumed.
function(heddle_add_guest_library name)
  add_library(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC heddle_options)
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fasynchronous-unwind-tables>"
    -ffunction-sections -fdata-sections)
endfunction()

# Links a shared object against libc alone. The standard containers work: see os/cxx_support.cpp.
function(heddle_link_libc_only name)
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:heddle_cxx_support>)
  target_link_options(${name} PRIVATE
    LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-z,defs)
endfunction()

# A module, which the runtime loads on first use with os::load_module("NAME", ...). Its target is heddle_NAME.
function(heddle_add_module name)
  add_library(heddle_${name} MODULE ${ARGN})
  target_link_libraries(heddle_${name} PRIVATE heddle_support)
  target_link_options(heddle_${name} PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--as-needed)
  set_target_properties(heddle_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "$<1:${HEDDLE_MODULE_DIR}>")
endfunction()
