# A user's project on the installed package. Its tests run on the device that DEVICE names.
cmake_minimum_required(VERSION 3.22)
project(released LANGUAGES CXX)
set(DEVICE auto CACHE STRING "The device of the tests")

find_package(bkma 0.1 REQUIRED COMPONENTS mpi)
if(bkma_BACKEND STREQUAL "cuda")
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
  set(CMAKE_CUDA_ARCHITECTURES ${bkma_CUDA_ARCHITECTURES} CACHE STRING "")
  enable_language(CUDA)
endif()
enable_testing()

add_executable(back_end back_end.cpp host_part.cpp)
bkma_kernel_sources(back_end.cpp)
target_link_libraries(back_end PRIVATE bkma::core)
add_test(NAME back_end COMMAND back_end ${DEVICE})

add_executable(built_in built_in.cpp)
target_link_libraries(built_in PRIVATE bkma::bkma)
add_test(NAME built_in COMMAND built_in ${DEVICE})

add_executable(distributed distributed.cpp)
# On the CPU it needs no GPU compiler, which is slow.
if(NOT DEVICE MATCHES "^cpu")
  bkma_kernel_sources(distributed.cpp)
endif()
target_link_libraries(distributed PRIVATE bkma::bkma bkma::mpi)
find_package(MPI REQUIRED COMPONENTS CXX)
add_test(NAME distributed COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:distributed> ${DEVICE})
