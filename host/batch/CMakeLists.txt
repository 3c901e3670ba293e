splatkiln_add_layer(splatkiln_batch
  batch.cpp find_scenes.cpp gpu_pool.cpp input_files.cpp journal.cpp manifest.cpp out_folder.cpp
  plan.cpp result.cpp scene_run.cpp shard.cpp summary.cpp summary_page.cpp with_preview.cpp)
target_link_libraries(splatkiln_batch PUBLIC splatkiln_commands PRIVATE nlohmann_json::nlohmann_json)
