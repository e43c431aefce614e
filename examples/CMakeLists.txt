# A project of its own, on the installed package:
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(bkma_examples LANGUAGES CXX)

find_package(bkma REQUIRED)
if(bkma_WITH_CUDA)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
  set(CMAKE_CUDA_ARCHITECTURES ${bkma_CUDA_ARCHITECTURES} CACHE STRING "")
  enable_language(CUDA)
endif()
enable_testing()

# Operators of your own need only the headers, and a compiler for the device.
foreach(example map window sweep for_each compose)
  add_executable(${example} ${example}.cpp)
  bkma_kernel_sources(${example}.cpp)
  target_link_libraries(${example} PRIVATE bkma::core)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

# Built-in operators come compiled, so their callers need no GPU compiler.
add_executable(built_in built_in.cpp)
target_link_libraries(built_in PRIVATE bkma::bkma)
add_test(NAME built_in COMMAND built_in)
