splatkiln_add_layer(splatkiln_formats
  dialects.cpp file_kind.cpp format.cpp json_value.cpp loss_warnings.cpp placement.cpp
  read_limits.cpp scene_notes.cpp table.cpp viewer_settings.cpp
  csv/csv_header.cpp csv/csv_names.cpp csv/csv_rows.cpp csv/csv_source.cpp csv/csv_writer.cpp
  gltf/glb_file.cpp gltf/glb_source.cpp gltf/glb_splat_writer.cpp gltf/glb_writer.cpp
  gltf/primitive.cpp gltf/scene_graph.cpp
  html/embedded_viewer.cpp html/html_writer.cpp html/page.cpp html/settings_file.cpp html/viewer.cpp
  lod/lod_folder.cpp lod/lod_levels.cpp lod/lod_tree.cpp lod/lod_writer.cpp
  picture/picture_writer.cpp
  ply/compressed_ply_check.cpp ply/compressed_ply_encoder.cpp ply/compressed_ply_source.cpp
  ply/plain_ply_source.cpp ply/ply_body.cpp ply/ply_cursor.cpp ply/ply_header.cpp ply/ply_source.cpp
  ply/ply_writer.cpp
  sog/libwebp_encoder.cpp sog/prefix_code.cpp sog/sog_blind.cpp sog/sog_check.cpp sog/sog_encoder.cpp
  sog/sog_errors.cpp sog/sog_image.cpp sog/sog_order.cpp sog/sog_palette.cpp sog/sog_part.cpp
  sog/sog_positions.cpp sog/sog_shape.cpp sog/sog_source.cpp sog/sog_splats.cpp sog/sog_store.cpp
  sog/sog_writer.cpp sog/webp_encoder.cpp sog/zip_writer.cpp
  splat/dot_splat_source.cpp splat/dot_splat_writer.cpp splat/ksplat_source.cpp
  spz/gzip_writer.cpp spz/spz_arrays.cpp spz/spz_losses.cpp spz/spz_quantize.cpp spz/spz_source.cpp
  spz/spz_writer.cpp spz/unzipped.cpp
  voxel/voxel_reader.cpp voxel/voxel_writer.cpp)
target_link_libraries(splatkiln_formats
  PUBLIC splatkiln_analysis splatkiln_edit splatkiln_io splatkiln_render
  PRIVATE splatkiln_cpu PkgConfig::codecs nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(splatkiln_formats SYSTEM PRIVATE ${libzip_INCLUDE_DIRS})
target_compile_definitions(splatkiln_formats PRIVATE LIBZIP_SONAME="${libzip_soname}")
target_compile_definitions(splatkiln_formats PRIVATE VIEWER_VERSION="${viewer_version}")
# A compiler cache refuses a file that embeds others, so this one is compiled alone.
set_source_files_properties(html/embedded_viewer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(viewer_folder)
  set_source_files_properties(html/embedded_viewer.cpp PROPERTIES
                              COMPILE_DEFINITIONS VIEWER_FOLDER="${viewer_folder}")
endif()
# An object of its own, which a test replaces.
set_source_files_properties(table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
