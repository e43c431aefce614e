add_executable(bkma-test-c c_test.cpp)
target_link_libraries(bkma-test-c PRIVATE bkma::c bkma_warnings GTest::gtest_main)
gtest_discover_tests(bkma-test-c NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

if(TARGET bkma_fortran)
  add_executable(bkma-test-fortran fortran_test.f90)
  target_link_libraries(bkma-test-fortran PRIVATE bkma::fortran)
  add_test(NAME fortran COMMAND bkma-test-fortran)
endif()
