add_executable(bkma-test-processes param_card_test.cpp processes_test.cpp)
target_link_libraries(bkma-test-processes PRIVATE bkma_processes bkma_warnings GTest::gtest_main)
target_compile_definitions(bkma-test-processes PRIVATE BKMA_REFERENCES="${CMAKE_CURRENT_SOURCE_DIR}/references")
if(BKMA_TEST_GPU)
  bkma_kernel_sources(processes_test.cpp)
  target_compile_definitions(bkma-test-processes PRIVATE BKMA_TEST_GPU)
endif()
# Optimising for the host would take far longer than the tests do.
if(host_compiler_is_plain)
  target_compile_options(bkma-test-processes PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)
endif()
gtest_discover_tests(bkma-test-processes NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

if(BKMA_BUILD_BENCHMARKS)
  add_test(NAME large_processes_on_the_device
    COMMAND bkma-matrix-elements ${bkma_BACKEND} ${CMAKE_CURRENT_SOURCE_DIR}/references)
  set_tests_properties(large_processes_on_the_device PROPERTIES SKIP_REGULAR_EXPRESSION "no .* device is available")
endif()

include(app.cmake OPTIONAL)
