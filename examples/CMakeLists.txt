# A project of its own, on the installed package:
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(bkma_examples LANGUAGES CXX)

find_package(bkma REQUIRED OPTIONAL_COMPONENTS mpi)
if(bkma_BACKEND STREQUAL "cuda")
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
  set(CMAKE_CUDA_ARCHITECTURES ${bkma_CUDA_ARCHITECTURES} CACHE STRING "")
  enable_language(CUDA)
endif()
enable_testing()

# Operators of your own need only the headers, and a compiler for the device.
foreach(source map.cpp window.cpp sweep.cpp sweep_members.cpp for_each.cpp team_members.cpp compose.cpp
               operands.cpp short_forms.cpp separable_filter.cpp vegas.cpp tutorial/first_operator.cpp)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  bkma_kernel_sources(${source})
  target_link_libraries(${example} PRIVATE bkma::core)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

if(bkma_BACKEND STREQUAL "sycl")
  add_executable(sycl_events sycl_events.cpp)
  bkma_kernel_sources(sycl_events.cpp)
  target_link_libraries(sycl_events PRIVATE bkma::core)
  add_test(NAME sycl_events COMMAND sycl_events)
endif()

# Built-in operators come compiled, so their callers need no GPU compiler.
add_executable(built_in built_in.cpp)
target_link_libraries(built_in PRIVATE bkma::bkma)
add_test(NAME built_in COMMAND built_in)

# Chaining a built-in operator with steps of your own takes both the library and that compiler.
foreach(example chain compact_derivative uneven_advection)
  add_executable(${example} ${example}.cpp)
  bkma_kernel_sources(${example}.cpp)
  target_link_libraries(${example} PRIVATE bkma::bkma)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

if(TARGET bkma::mpi)
  foreach(example distributed process_grid)
    add_executable(${example} ${example}.cpp)
    bkma_kernel_sources(${example}.cpp)
    target_link_libraries(${example} PRIVATE bkma::bkma bkma::mpi)
    add_test(NAME ${example} COMMAND ${example})
  endforeach()
endif()
