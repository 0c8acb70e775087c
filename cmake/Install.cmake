# What is installed, in the components runtime, tools and gpu. No installed file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(lib "${HEDDLE_INSTALL_LIBDIR}")
set(generated "${PROJECT_BINARY_DIR}/install")

# heddle_install_private(COMPONENT NAME...): puts each target heddle_NAME that was built into lib/heddle.
function(heddle_install_private component)
  foreach(name IN LISTS ARGN)
    if(TARGET heddle_${name})
      install(TARGETS heddle_${name} DESTINATION "${lib}/heddle" COMPONENT ${component})
    endif()
  endforeach()
endfunction()

heddle_install_private(runtime audit hwloc)
heddle_install_private(tools check device_helper instrument profile record recordings)
heddle_install_private(gpu cuda cuda-compile emu emu-compile mend-flang)
if(TARGET heddle_instrument)
  install(FILES "${HEDDLE_MODULE_DIR}/check.cfg" DESTINATION "${lib}/heddle" COMPONENT tools)
endif()
if(HEDDLE_GPU)
  install(DIRECTORY "${HEDDLE_MODULE_DIR}/nvptx" DESTINATION "${lib}/heddle" COMPONENT gpu)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS heddle_library heddle_openmp EXPORT Heddle DESTINATION "${lib}")
install(DIRECTORY "${HEDDLE_ALIAS_DIR}" DESTINATION "${lib}/heddle")

install(EXPORT Heddle NAMESPACE Heddle:: FILE HeddleConfig.cmake DESTINATION "${lib}/cmake/Heddle")
write_basic_package_version_file("${generated}/HeddleConfigVersion.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${generated}/HeddleConfigVersion.cmake" DESTINATION "${lib}/cmake/Heddle")
file(RELATIVE_PATH prefix_from_pkgconfig "/${lib}/pkgconfig" /)
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig "${prefix_from_pkgconfig}")
configure_file(cmake/heddle.pc.in "${generated}/heddle.pc" @ONLY)
install(FILES "${generated}/heddle.pc" DESTINATION "${lib}/pkgconfig")

set(documents "${CMAKE_INSTALL_DATAROOTDIR}/doc/heddle")
install(FILES LICENSE README.md DESTINATION "${documents}")
install(DIRECTORY docs examples DESTINATION "${documents}")

if(NOT HEDDLE_COMMAND)
  return()
endif()
install(TARGETS heddle EXPORT Heddle DESTINATION bin)
install(FILES "${HEDDLE_MODULE_DIR}/compiler.cfg" DESTINATION "${lib}/heddle")

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
# The command writes its own manual and completions, so they cannot drift from it.
add_custom_command(OUTPUT "${generated}/heddle.1" "${generated}/heddle" "${generated}/_heddle"
  COMMAND heddle manual > heddle.1
  COMMAND heddle completion --shell bash > heddle
  COMMAND heddle completion --shell zsh > _heddle
  DEPENDS heddle
  WORKING_DIRECTORY "${generated}")
add_custom_target(heddle_manual ALL DEPENDS "${generated}/heddle.1")
install(FILES "${generated}/heddle.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${generated}/heddle" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions")
install(FILES "${generated}/_heddle" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/zsh/site-functions")
