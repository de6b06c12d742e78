lockstep_glob(sources tests .)
lockstep_library(diagnose SOURCES ${sources} PUBLIC lockstep::text PRIVATE lockstep::check fmt::fmt)
lockstep_test(diagnose_test SOURCES ${tests} LIBRARIES lockstep::diagnose)
