file(GLOB web_files CONFIGURE_DEPENDS web/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${web_files}
  VERBATIM)
set_source_files_properties(${embedded} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

lockstep_glob(sources tests .)
lockstep_library(report
  SOURCES ${sources} ${embedded}
  PUBLIC lockstep::check lockstep::diagnose
  PRIVATE fmt::fmt)
