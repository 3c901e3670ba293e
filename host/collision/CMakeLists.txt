splatkiln_add_layer(splatkiln_collision
  brick.cpp brick_pieces.cpp
  clearest_stand.cpp columns.cpp components.cpp detail.cpp disc.cpp fills.cpp floors.cpp
  holes.cpp marching_cell.cpp mesh.cpp mesh_vertices.cpp plane_sweep.cpp queries.cpp scene_parts.cpp
  set_search.cpp sight.cpp simplify.cpp spread.cpp stands.cpp vertex_star.cpp voxel_set.cpp
  walk_check.cpp walk_space.cpp walk_step.cpp world_voxels.cpp)
target_link_libraries(splatkiln_collision PUBLIC splatkiln_cpu)
