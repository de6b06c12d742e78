lockstep_glob(sources tests .)
lockstep_library(pto
  SOURCES ${sources}
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

# Users' objects look these up in the program that loads them.
foreach(hook pto_sim_get_subblock_id pto_sim_get_pipe_shared_state lockstep_pto_system_counter)
  target_link_options(lockstep_pto INTERFACE LINKER:--export-dynamic-symbol=${hook})
endforeach()

# Programs find the headers at ../include/lockstep/pto, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/lockstep)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include/lockstep/pto SYMBOLIC)
