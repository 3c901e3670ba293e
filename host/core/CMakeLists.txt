splatkiln_add_layer(splatkiln_core
  codebook.cpp diagnostic.cpp host_array.cpp kd_split.cpp palette_growth.cpp parallel.cpp
  quantize.cpp scene.cpp splat_view.cpp system_limits.cpp voxel_grid.cpp)
target_compile_definitions(splatkiln_core PUBLIC SPLATKILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(splatkiln_core PUBLIC fmt::fmt Threads::Threads PRIVATE TBB::tbb)
# An object of its own, which the tests replace for ThreadSanitizer.
set_source_files_properties(parallel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
