find_package(CLI11 REQUIRED)

lockstep_glob(sources tests .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
lockstep_library(cli
  SOURCES ${sources}
  PUBLIC
    lockstep::backend
    lockstep::check
    lockstep::parity
    lockstep::sources
    lockstep::report
    lockstep::text
  PRIVATE CLI11::CLI11 fmt::fmt)
# Optimising CLI11 costs far more build time than it saves.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

add_executable(lockstep main.cpp)
lockstep_configure(lockstep)
target_link_libraries(lockstep PRIVATE lockstep::cli fmt::fmt)
add_executable(lockstep::lockstep ALIAS lockstep)
install(TARGETS lockstep RUNTIME DESTINATION bin)

if(LOCKSTEP_TESTS)
  find_package(nlohmann_json REQUIRED)
  lockstep_test(cli_test SOURCES ${tests} LIBRARIES lockstep::cli nlohmann_json::nlohmann_json)
  target_compile_definitions(cli_test PRIVATE LOCKSTEP_COMMAND="$<TARGET_FILE:lockstep>")
  target_compile_definitions(cli_test PRIVATE
    LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}" LOCKSTEP_CMAKE="${CMAKE_COMMAND}")
  target_precompile_headers(cli_test PRIVATE <filesystem> <nlohmann/json.hpp>)
  add_dependencies(cli_test lockstep)
endif()
