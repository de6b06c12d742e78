find_package(CLI11 REQUIRED)

# Compiled in, so that an installed `lockstep` has it too.
set(schema_file ${PROJECT_SOURCE_DIR}/docs/program.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
file(READ ${schema_file} schema)
file(CONFIGURE OUTPUT program_schema.inc CONTENT "R\"schema(@schema@)schema\"" @ONLY)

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
set_source_files_properties(schema.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
# Optimising CLI11 costs far more build time than it saves.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

add_executable(lockstep main.cpp)
lockstep_configure(lockstep)
target_link_libraries(lockstep PRIVATE lockstep::cli fmt::fmt)
add_executable(lockstep::lockstep ALIAS lockstep)

if(LOCKSTEP_TESTS)
  find_package(nlohmann_json REQUIRED)
  lockstep_test(cli_test SOURCES ${tests} LIBRARIES lockstep::cli nlohmann_json::nlohmann_json)
  target_compile_definitions(cli_test PRIVATE LOCKSTEP_COMMAND="$<TARGET_FILE:lockstep>")
  target_compile_definitions(cli_test PRIVATE
    LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}" LOCKSTEP_CMAKE="${CMAKE_COMMAND}")
  target_precompile_headers(cli_test PRIVATE <filesystem> <nlohmann/json.hpp>)
  add_dependencies(cli_test lockstep)

  # The first python3 on the path is often not the one that the system's packages are for.
  function(lockstep_has_test_modules result python)
    execute_process(COMMAND ${python} -c "import jsonschema, markdown_it, numpy"
      RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(LOCKSTEP_TEST_PYTHON python3
    VALIDATOR lockstep_has_test_modules REQUIRED)
  file(GLOB scripts CONFIGURE_DEPENDS usage/*_test.py)
  # Once is enough for the manual's examples, and sanitizers would make them slow to build.
  if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
    list(FILTER scripts EXCLUDE REGEX "/examples_test\\.py$")
  endif()
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME usage.${name} COMMAND ${LOCKSTEP_TEST_PYTHON} -B ${script})
    set_tests_properties(usage.${name} PROPERTIES
      LABELS cli_test TIMEOUT 600 ENVIRONMENT LOCKSTEP_COMMAND=$<TARGET_FILE:lockstep>)
  endforeach()

  if(TEST usage.examples_test)
    string(JOIN " " compile \"${CMAKE_CXX_COMPILER}\" ${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}
      -std=c++23 -O0 -Wall -Werror -Wno-missing-field-initializers \"-I${PROJECT_SOURCE_DIR}\")
    set(link report diagnose check text props runtime arch)
    list(TRANSFORM link REPLACE ".+" "\"$<TARGET_FILE:lockstep_\\0>\"")
    string(JOIN " " link ${link} -lgtest_main -lgtest -lboost_context -lxxhash -lfmt -pthread)
    set_property(TEST usage.examples_test APPEND PROPERTY ENVIRONMENT
      "LOCKSTEP_COMPILE=${compile}" "LOCKSTEP_LINK=${link}")
  endif()
endif()
