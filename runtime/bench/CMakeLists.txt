find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenMP REQUIRED)
find_package(TBB REQUIRED)

if(NOT LOCKSTEP_HARNESS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/conformance/scenes/qwen qwen)
endif()

add_executable(lockstep_bench
  graphs.cpp
  growth.cpp
  lockstep_contenders.cpp
  main.cpp
  measure.cpp
  openmp_contender.cpp
  tables.cpp
  task_lists.cpp
  tbb_contenders.cpp)
lockstep_configure(lockstep_bench)
target_link_libraries(lockstep_bench PRIVATE
  lockstep::qwen lockstep::runtime
  benchmark::benchmark CLI11::CLI11 fmt::fmt OpenMP::OpenMP_CXX TBB::tbb)
