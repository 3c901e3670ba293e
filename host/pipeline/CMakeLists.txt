splatkiln_add_layer(splatkiln_pipeline
  device.cpp inspect.cpp job.cpp job_outputs.cpp job_run.cpp load_scene.cpp loss_warnings.cpp
  publish.cpp query.cpp report.cpp scene_editor.cpp scene_text.cpp stored_files.cpp
  voxel_advice.cpp voxel_outputs.cpp)
# A program links one implementation of splatkiln_cuda_api after this library.
target_link_libraries(splatkiln_pipeline
  PUBLIC splatkiln_analysis splatkiln_collision splatkiln_edit splatkiln_formats
  PRIVATE splatkiln_cuda_api splatkiln_preview nlohmann_json::nlohmann_json)
