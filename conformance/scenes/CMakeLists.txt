lockstep_library(scenes
  SOURCES
    async_completion.cpp bgemm.cpp control.cpp graph_fan.cpp host_math.cpp kernels.cpp matmul.cpp
    mixed.cpp paged_attention.cpp scene.cpp scene_run.cpp spmd.cpp stamps.cpp sync_start.cpp
    vector_example.cpp
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt)
lockstep_test(scenes_test SOURCES scene_test.cpp scene_run_test.cpp LIBRARIES lockstep::scenes)
