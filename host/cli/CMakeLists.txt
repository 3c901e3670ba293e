splatkiln_add_layer(splatkiln_cli arguments.cpp console.cpp option_values.cpp signals.cpp)
target_link_libraries(splatkiln_cli PUBLIC splatkiln_bench PRIVATE CLI11::CLI11)

add_executable(splatkiln main.cpp)
target_link_libraries(splatkiln PRIVATE splatkiln_cli splatkiln_cuda)
