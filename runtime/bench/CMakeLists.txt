find_package(benchmark REQUIRED)

lockstep_library(bench_parts
  SOURCES
    c_launch.cpp
    elementwise.cpp
    gemm.cpp
    granularity.cpp
    growth.cpp
    listed_program.cpp
    lockstep_contenders.cpp
    measure.cpp
    overhead.cpp
    peers/peers.cpp
    tables.cpp
    task_lists.cpp
  PUBLIC lockstep::runtime
  PRIVATE benchmark::benchmark fmt::fmt)

# add_peer(NAME LIBRARY CALLS CALL): if the library was found, builds peers/NAME.cpp and adds CALL
# to the list CALLS.
function(add_peer name library calls call)
  if(TARGET ${library})
    target_sources(lockstep_bench_parts PRIVATE peers/${name}.cpp)
    target_link_libraries(lockstep_bench_parts PRIVATE ${library})
    set(${calls} "${${calls}}${call}()," PARENT_SCOPE)
  else()
    message(NOTICE "The benchmarks leave out ${name}, which was not found")
  endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
find_package(Taskflow QUIET HINTS ${PROJECT_SOURCE_DIR}/build/peers)
find_package(TBB QUIET)
pkg_check_modules(OpenBLAS QUIET IMPORTED_TARGET openblas)
pkg_check_modules(StarPU QUIET IMPORTED_TARGET starpu-1.3)
add_peer(taskflow Taskflow::Taskflow runtimes taskflow_peer)
add_peer(tbb TBB::tbb runtimes tbb_peer)
add_peer(openmp OpenMP::OpenMP_CXX runtimes openmp_peer)
add_peer(starpu PkgConfig::StarPU runtimes starpu_peer)
add_peer(openblas PkgConfig::OpenBLAS blas openblas)
set_source_files_properties(peers/peers.cpp PROPERTIES
  COMPILE_DEFINITIONS "LOCKSTEP_PEERS=${runtimes};LOCKSTEP_BLAS=${blas}")
