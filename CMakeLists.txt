cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.1.0 LANGUAGES C CXX)

option(LOCKSTEP_HARNESS "Build the harness and the lockstep command" ON)
option(LOCKSTEP_TESTS "Build the tests and properties" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_PROPERTY "Build lockstep::property, which needs GoogleTest and RapidCheck"
  ${LOCKSTEP_TESTS})
option(LOCKSTEP_FUZZERS "Build the libFuzzer targets" OFF)
option(LOCKSTEP_BENCHMARKS "Build the benchmarks" OFF)
option(LOCKSTEP_CONSUMER "Add the example of an outside project, for the lint" OFF)
option(LOCKSTEP_INSTALL "Add the install rules and packages" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT LOCKSTEP_INSTALL AND NOT LOCKSTEP_TESTS)
  # The enclosing project builds only what it uses.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
endif()

# Gives a target of ours the language level, the include root and the warnings.
function(lockstep_configure target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Fused multiply-adds would make results depend on the compiler and the host.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
endfunction()

# Under CMAKE_UNITY_BUILD a target's sources are compiled a folder at a time, which is three times
# quicker. So names in a folder's unnamed namespaces must differ.
function(lockstep_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# lockstep_glob(SOURCES TESTS folders...): the folders' sources, and apart from them their tests.
function(lockstep_glob sources_variable tests_variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  set(${sources_variable} ${sources} PARENT_SCOPE)
  set(${tests_variable} ${tests} PARENT_SCOPE)
endfunction()

# lockstep_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
function(lockstep_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(lockstep_${name} STATIC ${ARG_SOURCES})
  add_library(lockstep::${name} ALIAS lockstep_${name})
  lockstep_configure(lockstep_${name})
  lockstep_group_by_folder(lockstep_${name} ${ARG_SOURCES})
  target_link_libraries(lockstep_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# lockstep_test(NAME SOURCES ... LIBRARIES ...): one GoogleTest program, labelled NAME in CTest.
function(lockstep_test name)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  lockstep_configure(${name})
  lockstep_group_by_folder(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE LOCKSTEP_CORPUS_DIR="${PROJECT_SOURCE_DIR}/corpus")
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
  # Optimising test bodies costs far more build time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

find_package(fmt REQUIRED)
if(LOCKSTEP_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

add_subdirectory(arch)
add_subdirectory(runtime)
if(LOCKSTEP_HARNESS)
  add_subdirectory(props)
  add_subdirectory(fuzz)
  add_subdirectory(conformance)
endif()
if(LOCKSTEP_BENCHMARKS)
  add_subdirectory(conformance/bench)
endif()
if(LOCKSTEP_CONSUMER)
  add_subdirectory(ci/consumer)
endif()
if(LOCKSTEP_INSTALL)
  include(ci/package/install.cmake)
  include(ci/package/packages.cmake)
endif()
