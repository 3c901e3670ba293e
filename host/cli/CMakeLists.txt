splatkiln_add_layer(splatkiln_cli
  action_options.cpp arguments.cpp batch_command.cpp batch_options.cpp collision_options.cpp
  console.cpp getopt.cpp help_page.cpp lod_options.cpp option_values.cpp options.cpp
  page_options.cpp picture_options.cpp publish_options.cpp signals.cpp sog_options.cpp subcommands.cpp)
target_link_libraries(splatkiln_cli PUBLIC splatkiln_batch splatkiln_bench)

add_executable(splatkiln main.cpp)
target_link_libraries(splatkiln PRIVATE splatkiln_cli splatkiln_cuda)
