add_executable(bkma-test-vlasov case_file_test.cpp physics_test.cpp whole_file_test.cpp)
target_link_libraries(bkma-test-vlasov PRIVATE bkma_vlasov bkma_warnings GTest::gtest_main)
bkma_host_only(bkma-test-vlasov)
gtest_discover_tests(bkma-test-vlasov DISCOVERY_MODE PRE_TEST)
