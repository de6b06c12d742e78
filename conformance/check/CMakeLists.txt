find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
lockstep_library(check
  SOURCES ${sources}
  PUBLIC lockstep::props
  PRIVATE lockstep::text fmt::fmt nlohmann_json::nlohmann_json)
lockstep_test(check_test SOURCES ${tests} LIBRARIES lockstep::check)
