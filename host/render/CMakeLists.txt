splatkiln_add_layer(splatkiln_render
  angles.cpp blend_portable.cpp blend_simd.cpp camera.cpp draw.cpp image.cpp inside_views.cpp
  picture_options.cpp projector.cpp surface_grid.cpp views.cpp)
# It includes itself, once for each instruction set.
set_source_files_properties(blend_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(splatkiln_render PUBLIC splatkiln_cpu
                      PRIVATE splatkiln_analysis splatkiln_edit PNG::PNG)
target_include_directories(splatkiln_render SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(splatkiln_render PRIVATE HWY_IS_DEBUG_BUILD=0)
