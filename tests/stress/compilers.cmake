# The programs that tests build must load the sanitizer's runtime first, so each compiler gets a script that stands in for it.
set(wrappers "${PROJECT_BINARY_DIR}/sanitizing-compilers")
foreach(compiler CLANG CLANGXX FLANG GCC GXX GFORTRAN)
  if(NOT HEDDLE_${compiler})
    continue()
  endif()
  # The thread sanitizer must also see how a program synchronises by itself.
  set(instrument "")
  if(HEDDLE_SANITIZE STREQUAL "thread" AND compiler MATCHES "^CLANG")
    set(instrument "-Xarch_host -fsanitize=thread -fno-sanitize-link-runtime")
  endif()
  cmake_path(GET HEDDLE_${compiler} FILENAME name)
  file(CONFIGURE OUTPUT "${wrappers}/${name}" @ONLY CONTENT "#!/bin/sh
link=${HEDDLE_LOAD_SANITIZER}
case \" $* \" in *' -o '*) ;; *' -v '*) link= ;; esac
case \" $* \" in *' -'[cES]' '* | *' -fsyntax-only '* | *' -dumpmachine '* | *' -static '*) link= ;; esac
exec '${HEDDLE_${compiler}}' ${instrument} $link \"$@\"
")
  file(CHMOD "${wrappers}/${name}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(HEDDLE_${compiler} "${wrappers}/${name}")
endforeach()
