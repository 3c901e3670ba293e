splatkiln_add_layer(splatkiln_pipeline
  device.cpp job.cpp job_outputs.cpp load_scene.cpp loss_warnings.cpp query.cpp report.cpp
  scene_editor.cpp scene_text.cpp stored_files.cpp voxel_advice.cpp voxel_outputs.cpp)
# A program links one implementation of splatkiln_cuda_api after this library.
target_link_libraries(splatkiln_pipeline
  PUBLIC splatkiln_analysis splatkiln_collision splatkiln_edit splatkiln_formats
  PRIVATE splatkiln_cuda_api nlohmann_json::nlohmann_json)
