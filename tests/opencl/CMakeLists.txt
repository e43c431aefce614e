find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
bkma_opencl_needs(BKMA_NVCC "the CUDA toolkit's ptxas")

add_library(bkma_fake_cuda SHARED fake_cuda.cpp)
set_target_properties(bkma_fake_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
target_link_libraries(bkma_fake_cuda PRIVATE bkma_opencl_cuda)

# An ordinary OpenCL program. It is given its driver as any other would be.
add_executable(bkma-opencl-test
  buffer_test.cpp event_test.cpp kernel_test.cpp lifetime_test.cpp numerics_test.cpp program_test.cpp)
target_compile_definitions(bkma-opencl-test PRIVATE BKMA_TEST_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(bkma-opencl-test PRIVATE OpenCL::OpenCL GTest::gtest_main)

add_executable(bkma-opencl-overrun overrun.cpp)
target_link_libraries(bkma-opencl-overrun PRIVATE OpenCL::OpenCL)

add_executable(bkma-opencl-range-test range_test.cpp ${PROJECT_SOURCE_DIR}/driver/range.cpp)
target_link_libraries(bkma-opencl-range-test PRIVATE bkma_opencl_cuda GTest::gtest_main)
foreach(target bkma_fake_cuda bkma-opencl-test bkma-opencl-overrun bkma-opencl-range-test)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
endforeach()

set(suite $<TARGET_FILE:bkma-opencl> run -- $<TARGET_FILE:bkma-opencl-test>)
set(cache BKMA_OPENCL_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
add_test(NAME opencl.ranges COMMAND bkma-opencl-range-test)
add_test(NAME opencl.on_gpu COMMAND ${suite})
set_tests_properties(opencl.on_gpu PROPERTIES ENVIRONMENT ${cache} SKIP_REGULAR_EXPRESSION "there is no CUDA device")
add_test(NAME opencl.on_stand_in COMMAND ${suite} --gtest_filter=-on_a_card.*)
set_tests_properties(opencl.on_stand_in PROPERTIES
  ENVIRONMENT "${cache};LD_LIBRARY_PATH=$<TARGET_FILE_DIR:bkma_fake_cuda>;FAKE_CUDA_CARDS=90 52 60")
add_test(NAME opencl.tools_on_gpu COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tools_test.py)
set_tests_properties(opencl.tools_on_gpu PROPERTIES
  ENVIRONMENT "${cache};BKMA_OPENCL=$<TARGET_FILE:bkma-opencl>" SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
add_test(NAME opencl.command COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
cmake_path(REPLACE_FILENAME BKMA_NVCC ptxas OUTPUT_VARIABLE ptxas)
set_tests_properties(opencl.command PROPERTIES ENVIRONMENT
  "BKMA_OPENCL=$<TARGET_FILE:bkma-opencl>;FAKE_CUDA=$<TARGET_FILE_DIR:bkma_fake_cuda>;CLANG=${BKMA_CLANG};PTXAS=${ptxas}")

# The released programs, which find the command on the PATH. Kernels do nothing on the stand-in.
cmake_path(SET released NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../released/opencl)
set(binaries $<TARGET_FILE:bkma-opencl> run -- ${Python3_EXECUTABLE} -B ${released}/binaries_test.py)
add_test(NAME released.opencl_flags COMMAND Python3::Interpreter -B ${released}/flags_test.py)
add_test(NAME released.opencl_binaries COMMAND ${binaries} Opening)
set_tests_properties(released.opencl_flags released.opencl_binaries PROPERTIES
  ENVIRONMENT "${cache};LD_LIBRARY_PATH=$<TARGET_FILE_DIR:bkma_fake_cuda>;FAKE_CUDA_CARDS=90"
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:bkma-opencl>)
add_test(NAME released.opencl_binaries_on_gpu COMMAND ${binaries})
set_tests_properties(released.opencl_binaries_on_gpu PROPERTIES
  ENVIRONMENT ${cache} SKIP_REGULAR_EXPRESSION "there is no CUDA device")
