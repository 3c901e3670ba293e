splatkiln_add_layer(splatkiln_formats
  compressed_ply_check.cpp compressed_ply_source.cpp dot_splat_source.cpp file_kind.cpp glb_source.cpp glb_writer.cpp input_file.cpp
  json_value.cpp ksplat_source.cpp open_scene.cpp output_file.cpp output_set.cpp
  plain_ply_source.cpp ply_body.cpp ply_cursor.cpp ply_header.cpp ply_source.cpp ply_writer.cpp
  read_limits.cpp scene_notes.cpp scratch_folder.cpp sog_image.cpp sog_part.cpp sog_source.cpp
  sog_store.cpp spz_source.cpp viewer_settings.cpp voxel_reader.cpp voxel_writer.cpp)
target_link_libraries(splatkiln_formats PUBLIC splatkiln_core
                      PRIVATE PkgConfig::codecs nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(splatkiln_formats SYSTEM PRIVATE ${libzip_INCLUDE_DIRS})
set_source_files_properties(sog_store.cpp PROPERTIES COMPILE_DEFINITIONS LIBZIP_SONAME="${libzip_soname}")
