# A project in Fortran alone, on the installed package.
cmake_minimum_required(VERSION 3.22)
project(bkma_fortran_examples LANGUAGES Fortran)

find_package(bkma-c 1 REQUIRED)
enable_testing()
foreach(example smooth compact_derivative device_memory)
  add_executable(${example} ${example}.f90)
  target_link_libraries(${example} PRIVATE bkma::fortran)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
