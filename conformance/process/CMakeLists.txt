lockstep_library(process SOURCES pipe.cpp PUBLIC lockstep::runtime)
