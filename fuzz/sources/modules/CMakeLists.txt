# The objects that the sources target loads, built as a user's would be but with this build's flags.
function(lockstep_script_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEFINITIONS" ${ARGN})
  add_library(script_${name} MODULE ${ARG_SOURCES})
  lockstep_configure(script_${name})
  lockstep_group_by_folder(script_${name} ${ARG_SOURCES})
  set_target_properties(script_${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
  target_include_directories(script_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime/pto/include)
  target_compile_definitions(script_${name} PRIVATE ${ARG_DEFINITIONS})
  add_dependencies(lockstep_fuzz script_${name})
endfunction()

lockstep_script_module(orchestration SOURCES mistakes.cpp orchestration.cpp)
lockstep_script_module(bare SOURCES bare_kernel.cpp)
lockstep_script_module(cube SOURCES kernel.cpp DEFINITIONS LOCKSTEP_IS_CUBE=1 LOCKSTEP_WAITS=0)
lockstep_script_module(vector SOURCES kernel.cpp DEFINITIONS LOCKSTEP_IS_CUBE=0 LOCKSTEP_WAITS=0)
lockstep_script_module(waiting_cube SOURCES kernel.cpp DEFINITIONS LOCKSTEP_IS_CUBE=1 LOCKSTEP_WAITS=1)
lockstep_script_module(waiting_vector SOURCES kernel.cpp DEFINITIONS LOCKSTEP_IS_CUBE=0 LOCKSTEP_WAITS=1)
