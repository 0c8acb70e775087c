# The loader gives an audit library its own copy of whatever it links, in every process. So this one links nothing,
# not even libc, and must be compiled so that it calls nothing.
heddle_add_guest_library(heddle_audit MODULE
  audit.cpp elf_object.cpp extra_names.cpp freestanding.cpp process.cpp static_tls.cpp)
target_include_directories(heddle_audit PRIVATE "${PROJECT_SOURCE_DIR}/tools")
target_compile_options(heddle_audit PRIVATE
  -O2 -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
set_source_files_properties(freestanding.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_link_options(heddle_audit PRIVATE
  -nostdlib -fno-sanitize=all LINKER:-z,defs LINKER:--gc-sections LINKER:-Bsymbolic LINKER:-z,noseparate-code)
set_target_properties(heddle_audit PROPERTIES
  PREFIX "" OUTPUT_NAME audit LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}")
