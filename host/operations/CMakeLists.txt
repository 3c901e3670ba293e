splatkiln_add_layer(splatkiln_operations
  collision_search.cpp compare.cpp context.cpp convert.cpp earlier_site.cpp inspect.cpp load_scene.cpp
  pictures.cpp preview.cpp publish.cpp publish_collision.cpp publish_doubts.cpp publish_folder.cpp
  publish_pose.cpp query.cpp report.cpp scene_editor.cpp scene_text.cpp sealing.cpp site_page.cpp
  site_settings.cpp source.cpp source_levels.cpp spawn.cpp stored_files.cpp voxel_advice.cpp voxelize.cpp
  working_scene.cpp)
target_link_libraries(splatkiln_operations
  PUBLIC splatkiln_collision splatkiln_device splatkiln_edit splatkiln_formats
  PRIVATE splatkiln_preview nlohmann_json::nlohmann_json)
