# What `cmake --install` installs, and the .deb and tarball that `cpack` makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Where a tarball keeps the libraries that it brings along. As an RPATH, not a RUNPATH, the folder
# also serves those libraries' own needs.
set(bundle_folder ${CMAKE_INSTALL_LIBDIR}/splatkiln)
file(RELATIVE_PATH bundle_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/splatkiln)
function(find_bundle_at folder target)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${folder})
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

find_bundle_at(splatkiln splatkiln_library)
install(TARGETS splatkiln_library EXPORT splatkiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../host/include/splatkiln TYPE INCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/splatkiln)
install(EXPORT splatkiln NAMESPACE splatkiln:: FILE splatkilnConfig.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(splatkilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/splatkilnConfigVersion.cmake
        DESTINATION ${package_folder})
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/splatkiln)
install(FILES ../LICENSE DESTINATION ${doc_folder} RENAME copyright)
splatkiln_install_viewer_licences(DESTINATION ${doc_folder})
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_bundle_at(${bundle_from_program} splatkiln)
install(TARGETS splatkiln)
install(FILES ../LICENSE ../README.md DESTINATION ${doc_folder})
install(DIRECTORY ../docs DESTINATION ${doc_folder})
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME splatkiln)

add_custom_command(
  OUTPUT man1/splatkiln.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-pages $<TARGET_FILE:splatkiln> ${PROJECT_VERSION} man1
  DEPENDS splatkiln make-man-pages man_page.awk
  VERBATIM)
add_custom_target(splatkiln_man_page ALL DEPENDS man1/splatkiln.1)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
# All that installing needs, without the tests.
add_custom_target(installable DEPENDS splatkiln_library splatkiln_man_page)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME splatkiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The splatkiln authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turns Gaussian splats into a compressed PLY and voxels")
set(CPACK_PACKAGE_DESCRIPTION "The command, and the C++ library with its header.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# No tool can see this one, since it is loaded at run time.
string(REPLACE ".so." "" CPACK_DEBIAN_PACKAGE_DEPENDS ${libzip_soname})
cmake_path(REPLACE_FILENAME libzip_file ${libzip_soname} OUTPUT_VARIABLE CPACK_SPLATKILN_LIBZIP)
set(CPACK_SPLATKILN_BUNDLE_FOLDER ${bundle_folder})
set(CPACK_SPLATKILN_VIEWER_FOLDER "${viewer_folder}")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/bundle_libraries.cmake)
include(CPack)
