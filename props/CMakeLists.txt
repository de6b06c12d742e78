lockstep_library(props
  SOURCES
    program/program.cpp
  PUBLIC lockstep::runtime)
