# lockstep_add_sources(NAME PROGRAM file [CXX compiler] [INCLUDE_DIRECTORIES dirs...] [FLAGS flags...])
#
# Adds a target NAME that compiles the sources which a program file names, for every chip, and sets
# NAME_OBJECTS to the directory that `lockstep run PROGRAM --objects DIR` takes. The target always
# runs; Lockstep's cache, which is in the build tree, decides what needs compiling.
function(lockstep_add_sources name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PROGRAM;CXX" "INCLUDE_DIRECTORIES;FLAGS")
  if(NOT ARG_PROGRAM OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: lockstep_add_sources(NAME PROGRAM file [CXX compiler] "
      "[INCLUDE_DIRECTORIES dirs...] [FLAGS flags...])")
  endif()
  if(NOT ARG_CXX)
    set(ARG_CXX "${CMAKE_CXX_COMPILER}")
  endif()
  set(options "")
  if(ARG_CXX)
    list(APPEND options --cxx "${ARG_CXX}")
  endif()
  foreach(directory IN LISTS ARG_INCLUDE_DIRECTORIES)
    list(APPEND options -I "${directory}")
  endforeach()
  foreach(flag IN LISTS ARG_FLAGS)
    list(APPEND options "--cxx-flag=${flag}")
  endforeach()
  set(objects "${CMAKE_CURRENT_BINARY_DIR}/${name}.objects")
  add_custom_target(${name} ALL
    COMMAND lockstep::lockstep compile "${ARG_PROGRAM}" -o "${objects}"
      --cache "${CMAKE_BINARY_DIR}/lockstep-cache" ${options}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the sources of ${ARG_PROGRAM}"
    VERBATIM)
  set(${name}_OBJECTS "${objects}" PARENT_SCOPE)
endfunction()
