splatkiln_add_suite(batch_test
  SOURCES command_test.cpp hard_conditions_test.cpp many_files_test.cpp resume_test.cpp
          shard_test.cpp sites_test.cpp ../end_to_end/program.cpp
  LIBRARIES splatkiln_batch ${runnable_cuda})
target_compile_definitions(batch_test PRIVATE
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" STORED_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/version-1"
  KILL_AT_RENAME_LIBRARY="$<TARGET_FILE:kill_at_rename>"
  ODD_MOUNT_LIBRARY="$<TARGET_FILE:odd_mount>")
add_library(odd_mount MODULE odd_mount.cpp)
add_executable(splatkiln_with_parts ../../host/cli/main.cpp table_with_parts.cpp)
target_link_libraries(splatkiln_with_parts PRIVATE splatkiln_cli splatkiln_cuda)
add_dependencies(batch_test splatkiln splatkiln_with_parts kill_at_rename odd_mount)
if(TARGET splatkiln_host_cuda)
  # Not in threaded_test: under a sanitizer, the mock runs only one GPU's kernels at a time.
  target_sources(batch_test PRIVATE gpu_pool_test.cpp)
endif()

add_test(NAME slurm_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm-test ${PROJECT_BINARY_DIR} 24)
set_tests_properties(slurm_test PROPERTIES SKIP_RETURN_CODE 77)
