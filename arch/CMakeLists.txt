lockstep_library(arch SOURCES arch.cpp find_arch.cpp)
# The list of chips must stay an object of its own.
set_target_properties(lockstep_arch PROPERTIES UNITY_BUILD OFF)
