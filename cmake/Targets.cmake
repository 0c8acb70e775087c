# What all of Heddle's targets share, and where they go. The build tree has the shape of an installed prefix, because
# the command and the runtime find everything else relative to themselves.
set(HEDDLE_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(HEDDLE_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(HEDDLE_MODULE_DIR "${HEDDLE_LIB_DIR}/heddle")
# Links named after the runtimes that Heddle replaces. They have a folder to themselves so that they shadow nothing.
set(HEDDLE_ALIAS_DIR "${HEDDLE_MODULE_DIR}/aliases")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(heddle_options INTERFACE)
target_include_directories(heddle_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(heddle_options INTERFACE HEDDLE_VERSION="${PROJECT_VERSION}")
target_compile_options(heddle_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  # GCC 12 raises these two falsely inside std::string and std::optional.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
  "$<$<BOOL:${HEDDLE_WERROR}>:-Werror>")

# A static library of code that runs inside other people's processes, where only libc may be assumed.
function(heddle_add_guest_library name)
  add_library(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC heddle_options)
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fasynchronous-unwind-tables>"
    -ffunction-sections -fdata-sections)
endfunction()

# Links a shared object against libc alone. The standard containers work: see base/cxx_support.cpp.
function(heddle_link_libc_only name)
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:heddle_cxx_support>)
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-z,defs)
endfunction()

# A module, which the runtime loads on first use with os::load_module("NAME", ...). Its target is heddle_NAME.
function(heddle_add_module name)
  add_library(heddle_${name} MODULE ${ARGN})
  target_link_libraries(heddle_${name} PRIVATE heddle_support)
  target_link_options(heddle_${name} PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--as-needed)
  set_target_properties(heddle_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}")
endfunction()
