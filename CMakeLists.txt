cmake_minimum_required(VERSION 3.25)
project(splatkiln VERSION 0.1.0 LANGUAGES CXX)

option(SPLATKILN_CUDA "Build the CUDA back end if nvcc is found" ON)
option(SPLATKILN_TESTS "Build the tests" OFF)
option(SPLATKILN_WERROR "Treat compiler warnings and register spills as errors" OFF)
set(SPLATKILN_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

# Machine code for each generation from Turing to Blackwell, and PTX for later ones.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90-real 100-real 120)
endif()
if(SPLATKILN_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(SPLATKILN_CUDA AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.0 REQUIRED)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  # CMake learnt this option in 3.25.2, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  message(STATUS "splatkiln: building the CUDA back end for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "splatkiln: building the CPU back end only")
endif()

# The same bytes everywhere need the same roundings: no multiply and add may fuse unasked.
set(host_flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-unknown-pragmas)
if(SPLATKILN_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(SPLATKILN_SANITIZE)
  # Thrust forms null references on purpose.
  list(APPEND host_flags -fsanitize=${SPLATKILN_SANITIZE} -fno-sanitize=null
       -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SPLATKILN_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")

# Lets `target`, and whatever links it, include the current folder's headers as "FOLDER/x.hpp" and
# no others beside it, so that an include against the direction of the layers fails the build.
function(splatkiln_expose_folder target scope)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${include_root})
endfunction()

function(splatkiln_add_layer target)
  add_library(${target} STATIC ${ARGN})
  splatkiln_expose_folder(${target} PUBLIC)
endfunction()

add_subdirectory(host/core)
add_subdirectory(host/formats)
add_subdirectory(host/cpu)
add_subdirectory(host/analysis)
add_subdirectory(cuda)
add_subdirectory(host/pipeline)
add_subdirectory(host/cli)

if(SPLATKILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
