# The public API over the layers. The tests link it with the host's CUDA too.
add_library(splatkiln_api OBJECT arguments.cpp call.cpp files.cpp pictures.cpp scene.cpp
            scene_outputs.cpp voxels.cpp)
splatkiln_expose_folder(splatkiln_api PRIVATE)
target_include_directories(splatkiln_api PUBLIC ../include)
target_compile_definitions(splatkiln_api PRIVATE SPLATKILN_VERSIONED_NAMES_ONLY)
target_link_libraries(splatkiln_api PRIVATE splatkiln_operations)

add_library(splatkiln_library SHARED)
add_library(splatkiln::splatkiln ALIAS splatkiln_library)
target_link_libraries(splatkiln_library PRIVATE splatkiln_api splatkiln_cuda)
target_include_directories(splatkiln_library
                           INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>)
target_compile_features(splatkiln_library INTERFACE cxx_std_17)
target_link_options(splatkiln_library PRIVATE LINKER:--as-needed,--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Options may gain fields with each minor version, so that version is the binary interface's.
set_target_properties(splatkiln_library PROPERTIES
  OUTPUT_NAME splatkiln EXPORT_NAME splatkiln LINKER_LANGUAGE CXX
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
