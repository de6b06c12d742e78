find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(XXHash REQUIRED IMPORTED_TARGET libxxhash)

lockstep_glob(sources tests base build device execute graph infer kernel packet schedule tensor worker)
lockstep_library(runtime
  SOURCES ${sources}
  PUBLIC lockstep::arch
  PRIVATE Boost::context fmt::fmt Eigen3::Eigen PkgConfig::XXHash Threads::Threads)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 imagines an overlapping memcpy in `"text" + std::string`.
  target_compile_options(lockstep_runtime PRIVATE -Wno-restrict)
endif()

# This one replaces operator new, which would hide mismatched deletes from ASan in the others.
list(FILTER tests EXCLUDE REGEX "/allocation_test\\.cpp$")
lockstep_test(allocation_test SOURCES worker/allocation_test.cpp LIBRARIES lockstep::runtime)
lockstep_test(runtime_test SOURCES ${tests} LIBRARIES lockstep::runtime)

if(LOCKSTEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
