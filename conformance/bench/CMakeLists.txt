find_package(CLI11 REQUIRED)

add_executable(lockstep_bench
  command.cpp commands.cpp graphs.cpp harness.cpp main.cpp program_files.cpp)
lockstep_configure(lockstep_bench)
target_compile_definitions(lockstep_bench PRIVATE LOCKSTEP_CORPUS_DIR="${PROJECT_SOURCE_DIR}/corpus")
target_link_libraries(lockstep_bench PRIVATE
  lockstep::bench_parts lockstep::qwen CLI11::CLI11 fmt::fmt)
# Optimising CLI11 costs far more build time than it saves.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(LOCKSTEP_HARNESS)
  # ci/bench shares build/release with the tests, which should not wait for this.
  set_target_properties(lockstep_bench PROPERTIES EXCLUDE_FROM_ALL ON)
else()
  # The benchmarks drive the harness's programs, and link none of it but this model.
  add_subdirectory(../scenes/qwen qwen)
endif()
