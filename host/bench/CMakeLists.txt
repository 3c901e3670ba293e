splatkiln_add_layer(splatkiln_bench bench.cpp chart.cpp measure.cpp tables.cpp)
target_link_libraries(splatkiln_bench PUBLIC splatkiln_commands PRIVATE nlohmann_json::nlohmann_json)
