find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(XXHash REQUIRED IMPORTED_TARGET libxxhash)

lockstep_glob(sources tests base build c device execute graph infer kernel launch packet ring schedule stream tensor worker)
lockstep_library(runtime
  SOURCES ${sources}
  PUBLIC lockstep::arch
  PRIVATE Boost::context fmt::fmt Eigen3::Eigen PkgConfig::XXHash Threads::Threads)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 imagines an overlapping memcpy in `"text" + std::string`.
  target_compile_options(lockstep_runtime PRIVATE -Wno-restrict)
endif()

add_subdirectory(pto)

# This one replaces operator new, which would hide mismatched deletes from ASan in the others.
list(FILTER tests EXCLUDE REGEX "/(allocation|failure)_test\\.cpp$")
lockstep_test(allocation_test
  SOURCES
    testing/cost_test.cpp testing/counted_heap.cpp worker/allocation_test.cpp worker/failure_test.cpp
  LIBRARIES lockstep::runtime)
lockstep_test(runtime_test SOURCES ${tests} LIBRARIES lockstep::runtime)

if(LOCKSTEP_TESTS)
  add_executable(first_program examples/first_program.cpp)
  lockstep_configure(first_program)
  target_link_libraries(first_program PRIVATE lockstep::runtime)
  add_test(NAME first_program COMMAND first_program)
  set_tests_properties(first_program PROPERTIES PASS_REGULAR_EXPRESSION "^3 7 8 12 ")

  # The manual's example, which also shows that the C header is plain C.
  add_executable(c_example c/example.c)
  set_target_properties(c_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
  target_compile_options(c_example PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
  target_link_libraries(c_example PRIVATE lockstep::runtime)
  add_test(NAME c_example COMMAND c_example ${PROJECT_SOURCE_DIR}/corpus/golden/v1-matmul.packet)
  set_tests_properties(c_example PROPERTIES PASS_REGULAR_EXPRESSION "^c\\[0\\] = 42.25\n$")
endif()

if(LOCKSTEP_BENCHMARKS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
