splatkiln_add_layer(splatkiln_operations
  compare.cpp context.cpp convert.cpp inspect.cpp load_scene.cpp preview.cpp publish.cpp query.cpp
  report.cpp scene_editor.cpp scene_text.cpp sealing.cpp source.cpp source_levels.cpp stored_files.cpp voxel_advice.cpp
  pictures.cpp site_page.cpp voxelize.cpp working_scene.cpp)
target_sources(splatkiln_operations PRIVATE
  publish_collision.cpp publish_doubts.cpp publish_folder.cpp publish_pose.cpp spawn.cpp)
target_link_libraries(splatkiln_operations
  PUBLIC splatkiln_collision splatkiln_device splatkiln_edit splatkiln_formats
  PRIVATE splatkiln_preview nlohmann_json::nlohmann_json)
