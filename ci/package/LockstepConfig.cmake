# find_package(Lockstep [COMPONENTS libraries property]). docs/install.md lists the targets.
#
# The command and lockstep_add_sources() need nothing else. The libraries come too if C++ is enabled,
# and lockstep::property only on request, as it needs GoogleTest and RapidCheck.
include(CMakeFindDependencyMacro)
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/LockstepCommand.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/LockstepCommand.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/LockstepSources.cmake")
endif()

if(CMAKE_CXX_COMPILER_LOADED AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/LockstepLibraries.cmake")
  find_dependency(Boost CONFIG COMPONENTS context)
  find_dependency(fmt)
  find_dependency(PkgConfig)
  find_dependency(Threads)
  pkg_check_modules(XXHash QUIET IMPORTED_TARGET libxxhash)
  if(NOT XXHash_FOUND)
    set(Lockstep_FOUND FALSE)
    set(Lockstep_NOT_FOUND_MESSAGE "Lockstep needs libxxhash, which pkg-config did not find.")
    return()
  endif()
  include("${CMAKE_CURRENT_LIST_DIR}/LockstepLibraries.cmake")
  set(Lockstep_libraries_FOUND TRUE)

  if(property IN_LIST Lockstep_FIND_COMPONENTS
      AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/LockstepProperty.cmake")
    find_package(GTest QUIET)
    find_package(rapidcheck QUIET)
    if(GTest_FOUND AND rapidcheck_FOUND)
      include("${CMAKE_CURRENT_LIST_DIR}/LockstepProperty.cmake")
      set(Lockstep_property_FOUND TRUE)
    endif()
  endif()
endif()

foreach(lockstep_component IN LISTS Lockstep_FIND_COMPONENTS)
  if(Lockstep_FIND_REQUIRED_${lockstep_component} AND NOT Lockstep_${lockstep_component}_FOUND)
    set(Lockstep_FOUND FALSE)
    string(CONCAT Lockstep_NOT_FOUND_MESSAGE
      "The component \"${lockstep_component}\" is not available. \"libraries\" needs the CXX "
      "language to be enabled. \"property\" also needs GoogleTest, RapidCheck, and a Lockstep "
      "that was built with LOCKSTEP_PROPERTY.")
  endif()
endforeach()
unset(lockstep_component)
