add_subdirectory(qwen)

lockstep_library(scenes
  SOURCES
    async_completion.cpp bgemm.cpp control.cpp graph_fan.cpp host_math.cpp kernels.cpp matmul.cpp
    mixed.cpp paged/by_chunk.cpp paged/by_sequence.cpp paged/kernels.cpp paged/problem.cpp
    qwen_inputs.cpp qwen_reference.cpp qwen_scene.cpp scene.cpp
    scene_launch.cpp scene_run.cpp spmd.cpp stamps.cpp streaming.cpp sync_start.cpp
    vector_example.cpp
  PUBLIC lockstep::qwen lockstep::runtime
  PRIVATE fmt::fmt)
lockstep_test(scenes_test
  SOURCES qwen_scene_test.cpp scene_run_test.cpp scene_test.cpp
  LIBRARIES lockstep::scenes)

foreach(name paged_full_size qwen_full_size)
  add_executable(${name} ${name}.cpp)
  lockstep_configure(${name})
  target_link_libraries(${name} PRIVATE lockstep::scenes fmt::fmt)
endforeach()
