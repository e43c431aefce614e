set(sources ${shared_suite} cuda_test.cpp)
add_executable(bkma-test-cuda ${sources})
bkma_kernel_sources(${sources})
target_link_libraries(bkma-test-cuda PRIVATE bkma::bkma GTest::gtest_main)
# The host side of these tests only has to compile.
target_compile_options(bkma-test-cuda PRIVATE -Xcompiler=-O0)
gtest_discover_tests(bkma-test-cuda NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
