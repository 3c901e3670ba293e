add_library(library_suite OBJECT arrays.cpp gpu_arrays_test.cpp)
target_compile_definitions(library_suite PUBLIC SPLATKILN_VERSIONED_NAMES_ONLY)
target_link_libraries(library_suite PUBLIC splatkiln_api splatkiln_cuda_api splatkiln_test_support)

if(TARGET gpu_test)
  target_sources(gpu_test PRIVATE gpu_copy_real.cpp)
  target_link_libraries(gpu_test PRIVATE library_suite splatkiln_api)
endif()

if(TARGET splatkiln_host_cuda)
  set(with_gpu_copy stand_in_test.cpp $<TARGET_OBJECTS:library_suite>)
else()
  set(with_gpu_copy arrays.cpp)
endif()
splatkiln_add_suite(library_test
  SOURCES same_as_command_test.cpp subcommands_test.cpp ../end_to_end/program.cpp ${with_gpu_copy}
          ../render/pictures_test.cpp
  LIBRARIES splatkiln_api splatkiln_operations PNG::PNG PkgConfig::codecs ${runnable_cuda})
target_compile_definitions(library_test PRIVATE SPLATKILN_VERSIONED_NAMES_ONLY
                           BUILD_FOLDER="${PROJECT_BINARY_DIR}")
set_target_properties(library_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(library_test splatkiln)

if(SPLATKILN_INSTALL AND NOT SPLATKILN_SANITIZE)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-install ${PROJECT_BINARY_DIR})
endif()

if(SPLATKILN_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python-package PYTHONDONTWRITEBYTECODE=1
                  SPLATKILN_PROGRAM=$<TARGET_FILE:splatkiln>)
  set(pytest ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider)
  add_test(NAME python_test COMMAND ${CMAKE_COMMAND} -E env ${environment} ${pytest}
           ${CMAKE_CURRENT_SOURCE_DIR}/python)
  if(TARGET splatkiln_host_cuda)
    # The library again, over the stand-in. Preloaded, it takes the real one's place.
    add_library(library_on_host_cuda SHARED)
    target_link_libraries(library_on_host_cuda PRIVATE splatkiln_api splatkiln_host_cuda)
    set_target_properties(library_on_host_cuda PROPERTIES LINKER_LANGUAGE CXX)
    add_test(NAME python_cuda_test COMMAND ${CMAKE_COMMAND} -E env ${environment}
             LD_PRELOAD=$<TARGET_FILE:library_on_host_cuda> ${pytest}
             ${CMAKE_CURRENT_SOURCE_DIR}/python/on_stand_in.py)
  endif()
endif()
