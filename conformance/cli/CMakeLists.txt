find_package(CLI11 REQUIRED)

lockstep_glob(sources tests .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
lockstep_library(cli SOURCES ${sources} PUBLIC lockstep::parity PRIVATE CLI11::CLI11 fmt::fmt)
# Optimising CLI11 costs far more build time than it saves.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

add_executable(lockstep main.cpp)
lockstep_configure(lockstep)
target_link_libraries(lockstep PRIVATE lockstep::cli fmt::fmt)
