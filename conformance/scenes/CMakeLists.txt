lockstep_library(scenes
  SOURCES
    bgemm.cpp host_math.cpp kernels.cpp matmul.cpp mixed.cpp scene.cpp scene_run.cpp spmd.cpp
    vector_example.cpp
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt)
lockstep_test(scenes_test SOURCES scene_test.cpp scene_run_test.cpp LIBRARIES lockstep::scenes)
