# A Kokkos project, on the installed package:
#     cmake -S examples/kokkos -B build-kokkos -DCMAKE_PREFIX_PATH="BKMA_PREFIX;KOKKOS_PREFIX"
cmake_minimum_required(VERSION 3.22)
project(bkma_kokkos_example LANGUAGES CXX)

find_package(Kokkos REQUIRED)
find_package(bkma REQUIRED)
enable_testing()
# Kokkos gives its own targets' sources to the GPU's compiler, so they need no bkma_kernel_sources.
add_executable(advection advection.cpp)
target_link_libraries(advection PRIVATE Kokkos::kokkos bkma::core)
add_test(NAME advection COMMAND advection 24)
