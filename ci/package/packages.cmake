# `cpack` in the build folder makes a .deb and a .tar.gz of everything that install.cmake installs.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_CONTACT "The Lockstep project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Task-graph runtime and test harness for simulated NPUs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The lockstep command, static libraries, headers, a CMake package and a\npkg-config file.")
set(CPACK_PACKAGE_FILE_NAME lockstep-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# dpkg-shlibdeps adds what the command loads. These are what linking the libraries takes.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libboost-context-dev, libfmt-dev, libxxhash-dev, pkg-config")
# The command compiles programs that name C++ sources.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-19, cmake, libgtest-dev, librapidcheck-dev")
include(CPack)
