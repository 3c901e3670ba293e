# What release 0.1.0 (d5b8104) promised. These tests see only the program, the public header and the
# Python package. If one fails, the product has broken a promise: don't change the test or stored/.
set(stored ${CMAKE_CURRENT_SOURCE_DIR}/stored)

splatkiln_add_suite(release_test
  SOURCES bytes_test.cpp json_test.cpp options_test.cpp promises.cpp reference_hashes_test.cpp
          stored_test.cpp ../end_to_end/program.cpp)
target_compile_definitions(release_test PRIVATE
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" STORED_FOLDER="${stored}")
# Its own code only waits for programs.
target_compile_options(release_test PRIVATE -O0)
add_dependencies(release_test splatkiln)

# Built as a user builds: C++17, the public header and the shared library.
add_executable(release_library_test library_test.cpp)
set_target_properties(release_library_test PROPERTIES CXX_STANDARD 17)
target_compile_definitions(release_library_test PRIVATE STORED_FOLDER="${stored}")
target_compile_options(release_library_test PRIVATE -O0)
target_link_libraries(release_library_test PRIVATE splatkiln_library GTest::gtest_main)
add_test(NAME release_library_test COMMAND release_library_test --gtest_brief=1)

if(SPLATKILN_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME release_python_test
           COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python-package
                   PYTHONDONTWRITEBYTECODE=1 ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
                   ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
endif()
