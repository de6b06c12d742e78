find_package(benchmark REQUIRED)

lockstep_library(bench_parts
  SOURCES
    c_launch.cpp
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

# add_peer(NAME LIBRARY): builds peers/NAME.cpp if the library was found.
set(peers)
function(add_peer name library)
  if(TARGET ${library})
    target_sources(lockstep_bench_parts PRIVATE peers/${name}.cpp)
    target_link_libraries(lockstep_bench_parts PRIVATE ${library})
    set(peers "${peers}${name}_peer()," PARENT_SCOPE)
  else()
    message(STATUS "The benchmarks leave out ${name}, which was not found")
  endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
find_package(Taskflow QUIET HINTS ${PROJECT_SOURCE_DIR}/build/peers)
find_package(TBB QUIET)
pkg_search_module(StarPU QUIET IMPORTED_TARGET starpu-1.3)
add_peer(taskflow Taskflow::Taskflow)
add_peer(tbb TBB::tbb)
add_peer(openmp OpenMP::OpenMP_CXX)
add_peer(starpu PkgConfig::StarPU)
set_source_files_properties(peers/peers.cpp PROPERTIES COMPILE_DEFINITIONS "LOCKSTEP_PEERS=${peers}")
