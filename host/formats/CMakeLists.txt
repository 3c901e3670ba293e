splatkiln_add_layer(splatkiln_formats
  compressed_ply_source.cpp input_file.cpp output_file.cpp output_set.cpp plain_ply_source.cpp
  ply_header.cpp ply_source.cpp ply_writer.cpp scratch_folder.cpp voxel_writer.cpp)
target_link_libraries(splatkiln_formats PUBLIC splatkiln_core)
