# What `lockstep export` writes beside every orchestration is compiled in.
file(GLOB exported CONFIGURE_DEPENDS exported/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exported})
set(entries "")
foreach(path ${exported})
  get_filename_component(name ${path} NAME_WLE)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"exported(${text})exported\"},\n")
endforeach()
file(CONFIGURE OUTPUT exported_files.inc CONTENT "@entries@" @ONLY)

lockstep_glob(sources tests .)
lockstep_library(sources
  SOURCES ${sources}
  PUBLIC lockstep::check lockstep::props lockstep::pto
  PRIVATE fmt::fmt lockstep::process lockstep::text)
target_include_directories(lockstep_sources PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
lockstep_test(sources_test SOURCES ${tests} LIBRARIES lockstep::sources)
if(LOCKSTEP_TESTS)
  target_compile_definitions(sources_test PRIVATE LOCKSTEP_TEST_CACHE="${PROJECT_BINARY_DIR}/test-cache")
endif()

include(cmake/LockstepSources.cmake)
