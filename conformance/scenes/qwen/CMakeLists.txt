# The model alone, which the benchmarks use too.
lockstep_library(qwen
  SOURCES attention.cpp decode.cpp kernels.cpp layer.cpp
  PUBLIC lockstep::runtime)
