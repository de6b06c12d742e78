find_package(nlohmann_json REQUIRED)

lockstep_glob(sources tests generate oracles program reference run search)
list(FILTER sources EXCLUDE REGEX "/search/(flags|main)\\.cpp$")
lockstep_library(props
  SOURCES ${sources}
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
lockstep_test(props_test SOURCES ${tests} LIBRARIES lockstep::props)

find_package(CLI11 REQUIRED)
# Optimising CLI11 costs far more build time than it saves. The linker keeps the first copy of an
# inline function, such as std::string's, so this library comes after the optimised one.
lockstep_library(search_flags SOURCES search/flags.cpp PRIVATE CLI11::CLI11)
set_target_properties(lockstep_search_flags PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(lockstep_search_flags PRIVATE -O0)
add_executable(lockstep_search EXCLUDE_FROM_ALL search/main.cpp)
lockstep_configure(lockstep_search)
target_link_libraries(lockstep_search PRIVATE lockstep::props lockstep::search_flags fmt::fmt)

if(LOCKSTEP_PROPERTY OR LOCKSTEP_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  lockstep_library(property
    SOURCES properties/property.cpp
    PUBLIC lockstep::props
    PRIVATE fmt::fmt GTest::gtest rapidcheck)
  # Optimising RapidCheck costs far more build time than it saves.
  target_compile_options(lockstep_property PRIVATE -O0)
endif()
if(LOCKSTEP_TESTS)
  lockstep_test(lockstep_properties
    SOURCES properties/main.cpp properties/properties_test.cpp
    LIBRARIES lockstep::property fmt::fmt)
  target_compile_definitions(lockstep_properties PRIVATE LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()
