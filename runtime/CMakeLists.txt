find_package(Eigen3 REQUIRED NO_MODULE)

lockstep_library(runtime
  SOURCES
    base/error.cpp
    tensor/dtype.cpp
    tensor/scalar.cpp
  PUBLIC lockstep::arch
  PRIVATE fmt::fmt Eigen3::Eigen)
