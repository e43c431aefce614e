cmake_minimum_required(VERSION 3.22)
project(bkma_kokkos_study LANGUAGES CXX)

find_package(Kokkos REQUIRED)
add_executable(teams teams.cpp)
target_compile_features(teams PRIVATE cxx_std_20)
target_link_libraries(teams PRIVATE Kokkos::kokkos)
set_target_properties(teams PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
