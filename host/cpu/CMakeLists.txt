splatkiln_add_layer(splatkiln_cpu
  backend.cpp fog_model.cpp fog_rasterizer.cpp kd_sort.cpp kernels_portable.cpp kernels_simd.cpp
  leaf_rasterizer.cpp merge_groups.cpp morton_sort.cpp palette.cpp palette_kernels.cpp
  rasterize.cpp size_estimate.cpp splat_bins.cpp)
# It includes itself, once for each instruction set.
set_source_files_properties(kernels_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(splatkiln_cpu PUBLIC splatkiln_core)
# Highway's headers are enough as long as its assertions, which call into libhwy, are off.
target_include_directories(splatkiln_cpu SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(splatkiln_cpu PRIVATE HWY_IS_DEBUG_BUILD=0)
