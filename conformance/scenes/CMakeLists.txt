add_subdirectory(qwen)

lockstep_library(scenes
  SOURCES
    async_completion.cpp bgemm.cpp control.cpp graph_fan.cpp host_math.cpp kernels.cpp matmul.cpp
    mixed.cpp paged_attention.cpp qwen_inputs.cpp qwen_reference.cpp qwen_scene.cpp scene.cpp
    scene_launch.cpp scene_run.cpp spmd.cpp stamps.cpp sync_start.cpp vector_example.cpp
  PUBLIC lockstep::qwen lockstep::runtime
  PRIVATE fmt::fmt)
lockstep_test(scenes_test
  SOURCES qwen_scene_test.cpp scene_run_test.cpp scene_test.cpp
  LIBRARIES lockstep::scenes)

add_executable(qwen_full_size qwen_full_size.cpp)
lockstep_configure(qwen_full_size)
target_link_libraries(qwen_full_size PRIVATE lockstep::scenes fmt::fmt)
