find_package(nlohmann_json REQUIRED)

lockstep_glob(sources tests .)
list(FILTER sources EXCLUDE REGEX "/campaign/[^/]*$")
lockstep_library(check
  SOURCES ${sources}
  PUBLIC lockstep::props
  PRIVATE lockstep::text fmt::fmt nlohmann_json::nlohmann_json)

if(LOCKSTEP_TESTS)
  lockstep_library(check_trials
    SOURCES campaign/campaign.cpp campaign/lies.cpp
    PUBLIC lockstep::check
    PRIVATE fmt::fmt)
  add_executable(check_campaign campaign/main.cpp)
  lockstep_configure(check_campaign)
  target_link_libraries(check_campaign PRIVATE lockstep::check_trials fmt::fmt)
  lockstep_test(check_test SOURCES ${tests} LIBRARIES lockstep::check_trials lockstep::scenes)
endif()
