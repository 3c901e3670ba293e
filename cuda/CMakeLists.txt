# splatkiln_cuda_api is cuda/backend.hpp. splatkiln_cuda implements it with nvcc, or says that the
# build has no CUDA; the tests compile the same sources for the host as a third implementation.
add_library(splatkiln_cuda_api INTERFACE)
splatkiln_expose_folder(splatkiln_cuda_api INTERFACE)
target_link_libraries(splatkiln_cuda_api INTERFACE splatkiln_cpu)

set(sources backend.cu bins.cu blocks.cu descend.cu devices.cpp kd_sort.cu octree.cu pack.cu
            palette.cu primitives.cu rasterize.cu resident_splats.cu runtime.cpp size_watch.cpp
            sort.cu sort_slabs.cu trainer_arrays.cu merge_groups.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(SPLATKILN_CUDA_SOURCES ${sources} PARENT_SCOPE)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  add_library(splatkiln_cuda OBJECT absent.cpp)
  target_link_libraries(splatkiln_cuda PUBLIC splatkiln_cuda_api)
  return()
endif()

# Most of nvcc's time goes to the same headers for each file. CMake joins CUDA files only from 3.31.
if(SPLATKILN_UNITY)
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  list(FILTER includes INCLUDE REGEX "\\.cu\"")
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT kernels.cu CONTENT "@includes@" @ONLY)
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
endif()
add_library(splatkiln_cuda OBJECT ${sources})
# Linked statically, the program also starts where there is no driver.
target_link_libraries(splatkiln_cuda PUBLIC splatkiln_cuda_api CUDA::cudart_static)
list(JOIN rounding_flags , for_host)
set(nvcc_flags -fmad=false --expt-relaxed-constexpr -Xcompiler=${for_host},-Wall,-Wextra
               -Xptxas=--warn-on-spills --threads=0)
if(SPLATKILN_WERROR)
  list(APPEND nvcc_flags -Werror=all-warnings)
endif()
target_compile_options(splatkiln_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
