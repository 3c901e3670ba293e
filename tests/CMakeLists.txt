find_package(GTest REQUIRED)
set(CMAKE_UNITY_BUILD ${SPLATKILN_UNITY_TESTS})
add_subdirectory(host_cuda)
# The CUDA back end that can run here.
if(TARGET splatkiln_host_cuda)
  set(runnable_cuda splatkiln_host_cuda)
else()
  set(runnable_cuda splatkiln_cuda)
endif()

# Tests take longer to optimize than to run.
add_compile_options(-O1)
add_compile_definitions(PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
if(SPLATKILN_SANITIZE)
  add_compile_definitions(SPLATKILN_SANITIZED)
endif()

add_library(splatkiln_test_support STATIC
  support/dense_voxels.cpp support/files.cpp support/meshes.cpp support/obvious_compress.cpp
  support/obvious_voxels.cpp support/sample_files.cpp support/scenes.cpp)
target_include_directories(splatkiln_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(splatkiln_test_support
  PUBLIC splatkiln_collision splatkiln_formats GTest::gmock nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::codecs PkgConfig::libzip)
set_source_files_properties(support/dense_voxels.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_subdirectory(fuzz)

function(splatkiln_add_suite name)
  cmake_parse_arguments(suite "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${suite_SOURCES})
  if(SPLATKILN_SANITIZE MATCHES thread)
    target_sources(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/plain_threads.cpp)
  endif()
  target_link_libraries(${name} PRIVATE splatkiln_test_support ${suite_LIBRARIES} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# One suite for every back end. It is linked with the host's CUDA, and again with the real one.
add_library(backend_suite OBJECT backend/backends.cpp backend/compress_test.cpp
            backend/kd_test.cpp backend/palette_test.cpp backend/voxel_filter_test.cpp
            backend/voxelize_test.cpp backend/wall_test.cpp backend/decimate_test.cpp)
target_link_libraries(backend_suite PUBLIC splatkiln_edit splatkiln_cuda_api splatkiln_test_support)
splatkiln_add_suite(backend_test SOURCES cpu/fog_test.cpp cpu/kernels_test.cpp
                    cpu/palette_search_test.cpp cpu/size_estimate_test.cpp
                    LIBRARIES backend_suite ${runnable_cuda})
if(CMAKE_CUDA_COMPILER_LOADED)
  add_executable(gpu_test)
  target_link_libraries(gpu_test PRIVATE backend_suite splatkiln_cuda GTest::gtest_main)
  add_test(NAME gpu_test COMMAND gpu_test --gtest_brief=1 --gtest_filter=*cuda*)
endif()

splatkiln_add_suite(reader_test
  SOURCES formats/dialects_test.cpp formats/placed_splats_test.cpp
          formats/other_sources_test.cpp formats/ply_source_test.cpp formats/ply_writer_test.cpp
          formats/sog_source_test.cpp formats/stored_files_test.cpp operations/load_scene_test.cpp
          formats/csv_test.cpp formats/glb_writer_test.cpp formats/spz_writer_test.cpp
          formats/lod_writer_test.cpp formats/sog_writer_test.cpp formats/webp_encoder_test.cpp
  LIBRARIES PkgConfig::codecs splatkiln_operations ${runnable_cuda})

splatkiln_add_suite(unit_test
  SOURCES analysis/compare_test.cpp analysis/demo_test.cpp analysis/dense_part_test.cpp
          analysis/upright_test.cpp
          bench/bench_test.cpp cli/arguments_test.cpp cli/console_test.cpp cli/help_test.cpp
          collision/queries_test.cpp core/arithmetic_test.cpp core/octree_test.cpp
          core/watertight_test.cpp core/system_limits_test.cpp edit/transform_test.cpp
          formats/output_set_test.cpp operations/actions_test.cpp operations/job_test.cpp
          operations/decimation_test.cpp
  LIBRARIES splatkiln_cli ${runnable_cuda})

# Threaded code above the back ends. It needs no program, so the sanitizers run it too.
splatkiln_add_suite(threaded_test
  SOURCES collision/far_floaters_test.cpp collision/fills_test.cpp collision/mesh_test.cpp
          collision/progress_test.cpp collision/sight_test.cpp collision/walk_test.cpp
          collision/outdoors_test.cpp collision/simplify_test.cpp
          batch/lanes_test.cpp library/arrays.cpp library/control_test.cpp library/threads_test.cpp
  LIBRARIES splatkiln_api splatkiln_cli ${runnable_cuda})
target_compile_definitions(threaded_test PRIVATE SPLATKILN_VERSIONED_NAMES_ONLY)

splatkiln_add_suite(render_test
  SOURCES render/draw_test.cpp render/obvious_renderer.cpp render/views_test.cpp
  LIBRARIES splatkiln_render)

splatkiln_add_suite(end_to_end_test
  SOURCES end_to_end/auto_publish_test.cpp
          end_to_end/collision_test.cpp end_to_end/command_test.cpp
          end_to_end/compare_test.cpp end_to_end/messages_test.cpp end_to_end/program.cpp
          end_to_end/publish_test.cpp end_to_end/real_scenes_test.cpp end_to_end/reference_test.cpp
          end_to_end/sog_test.cpp end_to_end/streamed_test.cpp
          end_to_end/upright_test.cpp viewer/drawn_sog_test.cpp viewer/page_test.cpp
          viewer/published_test.cpp viewer/viewer_test.cpp
          viewer/boundary_test.cpp
  LIBRARIES splatkiln_preview PNG::PNG)
# It takes longest, so it starts first. Its own code only waits for programs.
set_tests_properties(end_to_end_test PROPERTIES COST 1000)
target_compile_options(end_to_end_test PRIVATE -O0)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH beside_project)
target_compile_definitions(end_to_end_test PRIVATE
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" SHARED_FOLDER="${beside_project}/shared"
  VIEWER_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/viewer" KILL_AT_RENAME_LIBRARY="$<TARGET_FILE:kill_at_rename>"
  NOISY_DRIVER_FOLDER="$<TARGET_FILE_DIR:noisy_driver>")
add_library(kill_at_rename MODULE end_to_end/kill_at_rename.cpp)
add_library(noisy_driver MODULE end_to_end/noisy_driver.cpp)
set_target_properties(noisy_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/noisy_driver)
add_dependencies(end_to_end_test splatkiln kill_at_rename noisy_driver)

if(TARGET splatkiln_host_cuda)
  target_sources(backend_test PRIVATE cuda/runtime_test.cpp)
  target_sources(unit_test PRIVATE operations/device_test.cpp)
  add_executable(splatkiln_on_host_cuda ../host/cli/main.cpp)
  target_link_libraries(splatkiln_on_host_cuda PRIVATE splatkiln_cli splatkiln_host_cuda)
  add_dependencies(end_to_end_test splatkiln_on_host_cuda)
endif()

add_test(NAME cuda_probe_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda/probe-test)
set_tests_properties(cuda_probe_test PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(batch)
add_subdirectory(library)
add_subdirectory(release)
