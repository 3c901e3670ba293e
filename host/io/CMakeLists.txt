splatkiln_add_layer(splatkiln_io file_descriptor.cpp input_file.cpp output_file.cpp output_set.cpp outputs.cpp
                    scratch_folder.cpp)
target_link_libraries(splatkiln_io PUBLIC splatkiln_core)
