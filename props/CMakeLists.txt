find_package(nlohmann_json REQUIRED)

lockstep_glob(sources tests generate oracles program reference run search)
lockstep_library(props
  SOURCES ${sources}
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
lockstep_test(props_test SOURCES ${tests} LIBRARIES lockstep::props)

if(LOCKSTEP_TESTS)
  find_package(rapidcheck REQUIRED)
  lockstep_test(lockstep_properties
    SOURCES properties/properties_test.cpp properties/property.cpp
    LIBRARIES lockstep::props fmt::fmt rapidcheck)
  target_compile_definitions(lockstep_properties PRIVATE LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()
