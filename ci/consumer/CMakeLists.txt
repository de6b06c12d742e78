# A project that uses Lockstep. ci/install builds a copy of it outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

set(CONSUMER_LOCKSTEP_URL "" CACHE STRING "A git URL to fetch Lockstep from; empty to find it")
set(CONSUMER_LOCKSTEP_TAG main CACHE STRING "The branch, tag or commit to fetch")
option(CONSUMER_PROPERTY "Build the property, which needs GoogleTest and RapidCheck" ON)
option(CONSUMER_FUZZER "Build the fuzz target, which needs clang" ON)

if(CONSUMER_LOCKSTEP_URL)
  include(FetchContent)
  set(LOCKSTEP_PROPERTY ${CONSUMER_PROPERTY})
  FetchContent_Declare(Lockstep
    GIT_REPOSITORY ${CONSUMER_LOCKSTEP_URL} GIT_TAG ${CONSUMER_LOCKSTEP_TAG})
  FetchContent_MakeAvailable(Lockstep)
elseif(NOT TARGET lockstep::runtime)
  if(CONSUMER_PROPERTY)
    set(components COMPONENTS property)
  endif()
  find_package(Lockstep 0.1 REQUIRED ${components})
endif()

enable_testing()

add_executable(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE lockstep::runtime)
add_test(NAME own_kernel COMMAND own_kernel)
set_tests_properties(own_kernel PROPERTIES PASS_REGULAR_EXPRESSION "^1 4 10 20 \n$")

add_executable(own_parity own_parity.cpp)
target_link_libraries(own_parity PRIVATE lockstep::parity)
add_test(NAME own_parity COMMAND own_parity)
add_test(NAME own_parity_finds_a_mistake COMMAND own_parity --overwrite)
set_tests_properties(own_parity_finds_a_mistake PROPERTIES
  PASS_REGULAR_EXPRESSION "^\\[sequential-meaning\\] with --arch ")

if(CONSUMER_PROPERTY)
  find_package(GTest REQUIRED)
  add_executable(own_property own_property.cpp)
  target_link_libraries(own_property PRIVATE lockstep::property GTest::gtest_main)
  add_test(NAME own_property COMMAND own_property)
endif()

if(CONSUMER_FUZZER)
  add_executable(own_fuzzer own_fuzzer.cpp)
  target_compile_options(own_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(own_fuzzer PRIVATE lockstep::props -fsanitize=fuzzer)
  add_test(NAME own_fuzzer COMMAND own_fuzzer -runs=100 -seed=1 -len_control=0)
endif()
