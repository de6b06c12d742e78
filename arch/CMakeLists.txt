lockstep_library(arch SOURCES arch.cpp)
