find_package(nlohmann_json REQUIRED)

lockstep_glob(sources tests generate oracles program reference run search)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
lockstep_library(props
  SOURCES ${sources}
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
lockstep_test(props_test SOURCES ${tests} LIBRARIES lockstep::props)

find_package(CLI11 REQUIRED)
add_executable(lockstep_search EXCLUDE_FROM_ALL search/main.cpp)
lockstep_configure(lockstep_search)
target_compile_options(lockstep_search PRIVATE -O0)
target_link_libraries(lockstep_search PRIVATE lockstep::props CLI11::CLI11 fmt::fmt)

if(LOCKSTEP_TESTS)
  find_package(rapidcheck REQUIRED)
  lockstep_test(lockstep_properties
    SOURCES properties/properties_test.cpp properties/property.cpp
    LIBRARIES lockstep::props fmt::fmt rapidcheck)
  target_compile_definitions(lockstep_properties PRIVATE LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()
