# The programs are compiled in, so that an installed `lockstep` has them too.
set(programs "")
foreach(kind Scene Example)
  string(TOLOWER ${kind}s folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpus/${folder}/*.json)
  list(FILTER files EXCLUDE REGEX "\\.expected\\.json$")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(path IN LISTS files)
    cmake_path(GET path STEM name)
    file(READ ${path} text)
    string(APPEND programs "{CaseKind::k${kind}, \"${name}\", R\"json(${text})json\"},\n")
  endforeach()
endforeach()
configure_file(built_in_programs.cpp.in built_in_programs.cpp @ONLY)

lockstep_glob(sources tests .)
lockstep_library(backend
  SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/built_in_programs.cpp
  PUBLIC lockstep::parity
  PRIVATE fmt::fmt lockstep::process)
lockstep_test(backend_test SOURCES ${tests} LIBRARIES lockstep::backend)
