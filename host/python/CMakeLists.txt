find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 CONFIG REQUIRED)

# Modules of one domain share nanobind's settings and exception translators.
nanobind_add_module(splatkiln_python NB_DOMAIN splatkiln NB_SUPPRESS_WARNINGS native.cpp)
target_link_libraries(splatkiln_python PRIVATE splatkiln_library)
target_compile_options(nanobind-static PRIVATE -w)

# With this folder on PYTHONPATH, the package runs from the build.
set(package ${PROJECT_BINARY_DIR}/python-package/splatkiln)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/splatkiln
     splatkiln/*.py splatkiln/*.pyi splatkiln/py.typed)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/splatkiln/${source} ${package}/${source} SYMBOLIC)
endforeach()
set_target_properties(splatkiln_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

# scikit-build-core adds the Python files.
install(TARGETS splatkiln_python splatkiln_library
        LIBRARY DESTINATION splatkiln COMPONENT wheel EXCLUDE_FROM_ALL NAMELINK_SKIP)
splatkiln_install_viewer_licences(DESTINATION splatkiln COMPONENT wheel EXCLUDE_FROM_ALL)
# A RUNPATH would hide a conda environment's newer libstdc++, and a later `import torch` would fail.
target_link_options(splatkiln_python PRIVATE LINKER:--disable-new-dtags)
if(SKBUILD)
  target_link_options(splatkiln_library PRIVATE LINKER:--disable-new-dtags)
  # Libraries that a machine lacks can be put beside it.
  set_target_properties(splatkiln_library PROPERTIES INSTALL_RPATH $ORIGIN
                        INSTALL_RPATH_USE_LINK_PATH ON)
endif()
