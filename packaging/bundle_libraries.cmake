# Run by cpack.
if(NOT CPACK_SPLATKILN_VIEWER_FOLDER)
  message(WARNING "This package lacks the viewer, so its pages need --viewer; see docs/install.md")
endif()

# A tarball cannot ask for other packages, so it gets their libraries and licences.
if(NOT CPACK_GENERATOR STREQUAL TGZ)
  return()
endif()

set(root ${CPACK_TEMPORARY_DIRECTORY})
# The C and C++ runtimes must be the machine's own, because a GPU's driver uses them too.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${root}/bin/splatkiln LIBRARIES ${CPACK_SPLATKILN_LIBZIP}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(library ${libraries} ${CPACK_SPLATKILN_LIBZIP})
  file(INSTALL ${library} DESTINATION ${root}/${CPACK_SPLATKILN_BUNDLE_FOLDER} FOLLOW_SYMLINK_CHAIN)

  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  set(licence /usr/share/doc/${package}/copyright)
  if(EXISTS ${licence})
    file(COPY_FILE ${licence} ${root}/share/doc/splatkiln/copyright.${package})
  else()
    message(WARNING "The tarball lacks the licence of ${name}; add it before you pass it on")
  endif()
endforeach()
