# A project in C alone, on the installed package.
cmake_minimum_required(VERSION 3.22)
project(bkma_c_example LANGUAGES C)

find_package(bkma-c 1 REQUIRED)
enable_testing()
add_executable(diffuse diffuse.c)
target_link_libraries(diffuse PRIVATE bkma::c)
add_test(NAME diffuse COMMAND diffuse)
