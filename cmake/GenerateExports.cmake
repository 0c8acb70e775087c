# Turns the symbol tables into a linker script:  cmake -DTABLES=a;b -DOUTPUT=file -P GenerateExports.cmake
#
# A table lists symbols under version nodes:
#
#   [OMP_5.0.1 VERSION]                one node or several
#   omp_fulfill_event                  exports the function of that name
#   omp_alloc = heddle_gnu_alloc       exports another function under that name
#
# A symbol may stand under several nodes. Its default is the node VERSION, which LLVM's runtime uses, or else the last.
cmake_minimum_required(VERSION 4.4)

foreach(table IN LISTS TABLES)
  file(STRINGS "${table}" lines REGEX "^[^#]")
  foreach(line IN LISTS lines)
    if(line MATCHES "^\\[([A-Za-z0-9_. ]+)\\]$")
      string(REPLACE " " ";" section "${CMAKE_MATCH_1}")
      list(APPEND nodes ${section})
    elseif(line MATCHES "^([A-Za-z0-9_]+)( = ([A-Za-z0-9_]+))?$")
      set(name "${CMAKE_MATCH_1}")
      set(function "${name}")
      if(CMAKE_MATCH_3)
        set(function "${CMAKE_MATCH_3}")
      endif()
      foreach(node IN LISTS section)
        set("function/${node}/${name}" "${function}")
        list(APPEND "names/${node}" "${name}")
        if(NOT "${default/${name}}" STREQUAL "VERSION")
          set("default/${name}" "${node}")
        endif()
      endforeach()
    else()
      message(FATAL_ERROR "${table}: cannot read '${line}'")
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES nodes)

set(aliases "")
set(versions "")
set(hide_the_rest "  local: *;\n")
foreach(node IN LISTS nodes)
  set(globals "")
  foreach(name IN LISTS "names/${node}")
    set(function "${function/${node}/${name}}")
    if(NOT "${default/${name}}" STREQUAL "${node}")
      # Without EXTERN the linker discards a function that only this line names, and exports address zero.
      string(APPEND aliases "EXTERN(${function})\n\"${name}@${node}\" = ${function};\n")
    elseif(NOT function STREQUAL name)
      string(APPEND aliases "\"${name}@@${node}\" = ${function};\n")
    else()
      string(APPEND aliases "ASSERT(DEFINED(${name}), \"${name} is in a symbol table but is not defined\");\n")
      string(APPEND globals "  global: ${name};\n")
    endif()
  endforeach()
  string(REPLACE ";\n  global:" ";\n   " globals "${globals}")
  string(APPEND versions "${node} {\n${globals}};\n")
endforeach()
file(WRITE "${OUTPUT}" "${aliases}VERSION {\n${versions}HEDDLE_PRIVATE {\n${hide_the_rest}};\n}\n")
