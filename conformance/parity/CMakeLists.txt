lockstep_glob(sources tests .)
lockstep_library(parity
  SOURCES ${sources}
  PUBLIC lockstep::props lockstep::scenes lockstep::text
  PRIVATE fmt::fmt)
lockstep_test(parity_test SOURCES ${tests} LIBRARIES lockstep::parity)
