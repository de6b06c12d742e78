# What `cmake --install` installs, in two components:
#   command    lockstep, the headers that it compiles users' sources with, and lockstep_add_sources()
#   libraries  the libraries, their headers and lockstep.pc
# The layout below the prefix is fixed, since the command finds its headers from where it is.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/Lockstep)

# Appends our libraries that TARGET needs, each after those that it needs, and then TARGET.
function(lockstep_add_with_needs list_variable target)
  set(list ${${list_variable}})
  if(TARGET ${target} AND NOT target IN_LIST list)
    get_target_property(needs ${target} LINK_LIBRARIES)
    list(FILTER needs INCLUDE REGEX "^lockstep::")
    list(TRANSFORM needs REPLACE "::" "_")
    foreach(need IN LISTS needs)
      lockstep_add_with_needs(list ${need})
    endforeach()
    list(APPEND list ${target})
  endif()
  set(${list_variable} ${list} PARENT_SCOPE)
endfunction()

# A library's headers are those beside its sources, but for the ones that only tests include.
function(lockstep_install_headers target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  set(folders "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base} NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    list(APPEND folders ${folder})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h)
    list(FILTER headers EXCLUDE REGEX "/test_support\\.h$")
    if(headers)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      install(FILES ${headers} DESTINATION include/lockstep/${folder} COMPONENT libraries)
    endif()
  endforeach()
endfunction()

# lockstep_install_libraries(EXPORT_SET targets...)
function(lockstep_install_libraries export_set)
  foreach(target IN LISTS ARGN)
    # These have only headers, and none of ours includes them.
    get_target_property(needs ${target} INTERFACE_LINK_LIBRARIES)
    if(needs)
      list(FILTER needs EXCLUDE REGEX "LINK_ONLY:(Eigen3|nlohmann_json)::")
      set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${needs})
    endif()
    string(REGEX REPLACE "^lockstep_" "" name ${target})
    set_property(TARGET ${target} PROPERTY EXPORT_NAME ${name})
    lockstep_install_headers(${target})
  endforeach()
  install(TARGETS ${ARGN} EXPORT ${export_set}
    ARCHIVE DESTINATION lib COMPONENT libraries
    INCLUDES DESTINATION include/lockstep)
  install(EXPORT ${export_set} NAMESPACE lockstep:: DESTINATION ${package_folder} COMPONENT libraries)
endfunction()

set(libraries "")
foreach(name runtime pto props check parity)
  lockstep_add_with_needs(libraries lockstep_${name})
endforeach()
lockstep_install_libraries(LockstepLibraries ${libraries})
if(TARGET lockstep_property)
  lockstep_install_libraries(LockstepProperty lockstep_property)
endif()
# Each chip has a folder with no source in it.
install(DIRECTORY arch DESTINATION include/lockstep COMPONENT libraries FILES_MATCHING PATTERN "*.h")

if(TARGET lockstep)
  install(TARGETS lockstep EXPORT LockstepCommand RUNTIME DESTINATION bin COMPONENT command)
  install(EXPORT LockstepCommand NAMESPACE lockstep:: DESTINATION ${package_folder} COMPONENT command)
  install(FILES conformance/sources/cmake/LockstepSources.cmake
    DESTINATION ${package_folder} COMPONENT command)
endif()

write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMinorVersion)
foreach(component command libraries)
  install(FILES ci/package/LockstepConfig.cmake ${PROJECT_BINARY_DIR}/LockstepConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT ${component})
  install(DIRECTORY runtime/pto/include/ DESTINATION include/lockstep/pto COMPONENT ${component}
    FILES_MATCHING PATTERN "*.h")
endforeach()
# runtime/pto/abi.h includes these from the root.
install(DIRECTORY runtime/pto/include DESTINATION include/lockstep/runtime/pto COMPONENT libraries
  FILES_MATCHING PATTERN "*.h")
install(DIRECTORY docs DESTINATION share/doc/lockstep COMPONENT command)
install(FILES README.md DESTINATION share/doc/lockstep COMPONENT command)

set(link_flags ${libraries})
list(REVERSE link_flags)
list(TRANSFORM link_flags PREPEND -l)
get_target_property(hooks lockstep_pto INTERFACE_LINK_OPTIONS)
list(TRANSFORM hooks REPLACE "^LINKER:" "-Wl,")
string(JOIN " " link_flags ${link_flags} ${hooks})
configure_file(ci/package/lockstep.pc.in lockstep.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lockstep.pc DESTINATION lib/pkgconfig COMPONENT libraries)

set(shipped ${libraries})
foreach(target lockstep lockstep_property)
  lockstep_add_with_needs(shipped ${target})
endforeach()
# Builds what is installed, and no test.
add_custom_target(lockstep_installed)
add_dependencies(lockstep_installed ${shipped})

# Messages name source files, and should not say where the checkout was.
foreach(target IN LISTS shipped)
  target_compile_options(${target} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endforeach()
