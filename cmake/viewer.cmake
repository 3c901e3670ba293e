# Fetches the SuperSplat viewer, which the program and the library embed. Sets viewer_folder to the
# unpacked package, or leaves it empty: a build without npm or a network only lacks the viewer.
option(SPLATKILN_VIEWER "Embed the SuperSplat viewer if npm can fetch it" ON)
set(SPLATKILN_VIEWER_ARCHIVE "" CACHE FILEPATH "The viewer's .tgz from `npm pack`, in place of fetching it")

# tests/viewer/package.json names the same version.
set(viewer_version 1.44.0)
set(viewer_sha512 61f836ca5e3ae69a7c119eafa131aee894dab38e5331142ac409d55ddce2d7794aaa1fe049dc670c09624a4fe9ef0da92bfe2cfa9569519bbbcac3e2355beb1e)
set(viewer_package @playcanvas/supersplat-viewer@${viewer_version})

function(splatkiln_fetch_viewer folder)
  set(archive ${SPLATKILN_VIEWER_ARCHIVE})
  if(archive AND NOT EXISTS ${archive})
    message(FATAL_ERROR "SPLATKILN_VIEWER_ARCHIVE names ${archive}, which doesn't exist")
  elseif(NOT archive)
    set(archive ${folder}/playcanvas-supersplat-viewer-${viewer_version}.tgz)
    file(MAKE_DIRECTORY ${folder})
    execute_process(
      COMMAND npm pack ${viewer_package} --prefer-offline --ignore-scripts --no-update-notifier
              --fetch-retries=0 --fetch-timeout=15000
      WORKING_DIRECTORY ${folder} TIMEOUT 60 RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0 OR NOT EXISTS ${archive})
      message(WARNING "`npm pack ${viewer_package}` failed, so pages will need --viewer DIR. To embed "
                      "the viewer, install npm and configure again with a network, or set "
                      "SPLATKILN_VIEWER_ARCHIVE. SPLATKILN_VIEWER=OFF stops these tries.")
      return()
    endif()
  endif()
  file(SHA512 ${archive} found)
  if(NOT found STREQUAL viewer_sha512)
    message(FATAL_ERROR "${archive} is not ${viewer_package}: its hash differs. Fetch it from "
                        "another source, or set SPLATKILN_VIEWER=OFF.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder} TOUCH
       PATTERNS package/LICENSE package/THIRD_PARTY_NOTICES.md package/public/index.html
                package/public/index.css package/public/index.js)
  file(TOUCH ${folder}/complete)
endfunction()

set(viewer_folder "")
if(SPLATKILN_VIEWER)
  set(viewer_download ${PROJECT_BINARY_DIR}/supersplat-viewer-${viewer_version})
  if(NOT EXISTS ${viewer_download}/complete)
    splatkiln_fetch_viewer(${viewer_download})
  endif()
  if(EXISTS ${viewer_download}/complete)
    set(viewer_folder ${viewer_download}/package)
  endif()
endif()

# Installs the licences of the embedded viewer. The arguments go to install(FILES).
function(splatkiln_install_viewer_licences)
  if(viewer_folder)
    install(FILES ${viewer_folder}/LICENSE RENAME copyright.supersplat-viewer ${ARGN})
    install(FILES ${viewer_folder}/THIRD_PARTY_NOTICES.md
            RENAME copyright.supersplat-viewer-third-parties ${ARGN})
  endif()
endfunction()
