splatkiln_add_layer(splatkiln_device device.cpp device_cost.cpp gpu_self_test.cpp started_gpu.cpp)
# A program links one implementation of splatkiln_cuda_api after this library.
target_link_libraries(splatkiln_device PUBLIC splatkiln_cuda_api)
