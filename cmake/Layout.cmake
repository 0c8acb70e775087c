# Where files go. The build tree has the shape of an installed prefix, because the command and the runtime find
# everything else relative to themselves. An output folder written as $<1:...> gets no subfolder for each configuration.
set(HEDDLE_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(HEDDLE_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(HEDDLE_MODULE_DIR "${HEDDLE_LIB_DIR}/heddle")
# Links named after the runtimes that Heddle replaces. They have a folder to themselves so that they shadow nothing.
set(HEDDLE_ALIAS_DIR "${HEDDLE_MODULE_DIR}/aliases")

set(HEDDLE_INSTALL_LIBDIR lib)
if(NOT HEDDLE_INSTALL)
  return()
endif()
if(PROJECT_IS_TOP_LEVEL)
  # GNUInstallDirs would choose by the prefix, which `cmake --install --prefix` or a move may change.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The folder for libraries, within the prefix")
endif()
include(GNUInstallDirs)
file(RELATIVE_PATH HEDDLE_INSTALL_LIBDIR "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
if(HEDDLE_INSTALL_LIBDIR MATCHES "^(\\.\\.|$)")
  message(FATAL_ERROR "CMAKE_INSTALL_LIBDIR must be a folder inside the prefix, not '${CMAKE_INSTALL_LIBDIR}'")
elseif(NOT HEDDLE_INSTALL_LIBDIR STREQUAL "lib")
  # The command looks for the installed name in the build tree too.
  cmake_path(GET HEDDLE_INSTALL_LIBDIR PARENT_PATH parent)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${parent}")
  file(CREATE_LINK "${HEDDLE_LIB_DIR}" "${PROJECT_BINARY_DIR}/${HEDDLE_INSTALL_LIBDIR}" SYMBOLIC)
endif()
