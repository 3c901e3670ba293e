# What the reader suite tests, apart, so that its sanitizer builds need nothing more.
splatkiln_add_layer(splatkiln_loading load_scene.cpp report.cpp stored_files.cpp)
target_link_libraries(splatkiln_loading
  PUBLIC splatkiln_analysis splatkiln_collision splatkiln_edit splatkiln_formats
  PRIVATE nlohmann_json::nlohmann_json)

splatkiln_add_layer(splatkiln_pipeline
  compare.cpp compress_scene.cpp compression_meter.cpp device.cpp device_cost.cpp gpu_self_test.cpp
  inspect.cpp job.cpp job_outputs.cpp job_run.cpp loss_warnings.cpp publish.cpp query.cpp
  scene_editor.cpp scene_text.cpp scene_upload.cpp sealing.cpp started_gpu.cpp voxel_advice.cpp
  voxel_outputs.cpp)
# A program links one implementation of splatkiln_cuda_api after this library.
target_link_libraries(splatkiln_pipeline
  PUBLIC splatkiln_loading splatkiln_cuda_api
  PRIVATE splatkiln_preview nlohmann_json::nlohmann_json)
