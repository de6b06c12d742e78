# find_package(Lockstep) gives the program lockstep::lockstep and lockstep_add_sources().
if(NOT TARGET lockstep::lockstep)
  get_filename_component(lockstep_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/lockstep" ABSOLUTE)
  add_executable(lockstep::lockstep IMPORTED)
  set_target_properties(lockstep::lockstep PROPERTIES IMPORTED_LOCATION "${lockstep_program}")
  unset(lockstep_program)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/LockstepSources.cmake")
