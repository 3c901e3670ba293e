splatkiln_add_layer(splatkiln_edit
  broken_splats.cpp cluster.cpp decimate.cpp filters.cpp group_frame.cpp high_opacity.cpp
  recipe.cpp scene_rows.cpp scene_source.cpp sh_rotation.cpp transform.cpp voxel_filters.cpp)
target_link_libraries(splatkiln_edit PUBLIC splatkiln_cpu)
