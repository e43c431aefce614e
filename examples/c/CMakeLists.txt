# A project in C alone, on the installed package.
cmake_minimum_required(VERSION 3.22)
project(bkma_c_example LANGUAGES C)

find_package(bkma-c 1 REQUIRED)
enable_testing()
foreach(example smooth diffuse)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE bkma::c)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
