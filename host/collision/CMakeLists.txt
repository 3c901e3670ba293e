splatkiln_add_layer(splatkiln_collision
  brick.cpp components.cpp fills.cpp marching_cell.cpp mesh.cpp mesh_vertices.cpp plane_sweep.cpp
  queries.cpp set_search.cpp spread.cpp vertex_star.cpp voxel_set.cpp world_voxels.cpp)
target_link_libraries(splatkiln_collision PUBLIC splatkiln_cpu)
