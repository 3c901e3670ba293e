splatkiln_add_layer(splatkiln_analysis demo_apartment.cpp demo_scene.cpp dense_part.cpp
                    statistics.cpp upright.cpp)
target_link_libraries(splatkiln_analysis PUBLIC splatkiln_core)
