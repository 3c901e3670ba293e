splatkiln_add_layer(splatkiln_collision
  brick.cpp columns.cpp components.cpp disc.cpp fills.cpp floors.cpp marching_cell.cpp mesh.cpp
  mesh_vertices.cpp plane_sweep.cpp queries.cpp scene_parts.cpp set_search.cpp simplify.cpp spread.cpp
  vertex_star.cpp voxel_set.cpp walk_check.cpp walk_space.cpp walk_step.cpp world_voxels.cpp)
target_sources(splatkiln_collision PRIVATE detail.cpp holes.cpp sight.cpp)
target_link_libraries(splatkiln_collision PUBLIC splatkiln_cpu)
