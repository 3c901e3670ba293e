splatkiln_add_layer(splatkiln_analysis
  backdrop.cpp demo_apartment.cpp demo_scene.cpp dense_part.cpp feature_tree.cpp level_surfaces.cpp pairing.cpp
  round_box.cpp splat_differences.cpp statistics.cpp surface_axes.cpp surface_sample.cpp up_cues.cpp
  upright.cpp voxel_overlap.cpp)
target_link_libraries(splatkiln_analysis PUBLIC splatkiln_core PRIVATE splatkiln_cpu)
