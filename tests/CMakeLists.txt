add_subdirectory(host_cuda)
add_executable(splatkiln_on_host ../host/cli/main.cpp)
target_link_libraries(splatkiln_on_host PRIVATE splatkiln_cli splatkiln_host_cuda)
