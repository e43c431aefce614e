if(TARGET bkma-test)
  target_sources(bkma-test PRIVATE concurrency_test.cpp cpu_threads_test.cpp reach_flags_test.cpp)
endif()

# It has a CUDA runtime of its own, so it needs the toolkit's headers and no card.
if(bkma_BACKEND STREQUAL "cuda")
  add_executable(bkma-test-cards several_cards_test.cpp ${PROJECT_SOURCE_DIR}/python/src/devices.cpp)
  target_compile_definitions(bkma-test-cards PRIVATE BKMA_PYTHON_CUDA)
  target_compile_options(bkma-test-cards PRIVATE -O0)
  target_include_directories(bkma-test-cards SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(bkma-test-cards PRIVATE bkma::core bkma_warnings GTest::gtest_main)
  gtest_discover_tests(bkma-test-cards DISCOVERY_MODE PRE_TEST)
endif()

# NVRTC compiles for a card without one. CMake has no target for it if the toolkit came without it.
if(bkma_BACKEND STREQUAL "cuda" AND TARGET CUDA::nvrtc)
  add_executable(bkma-test-nvrtc nvrtc_test.cpp)
  target_compile_definitions(bkma-test-nvrtc PRIVATE BKMA_TEST_INCLUDE_FOLDER="${PROJECT_SOURCE_DIR}/include")
  target_compile_features(bkma-test-nvrtc PRIVATE cxx_std_20)
  target_compile_options(bkma-test-nvrtc PRIVATE -O0)
  target_link_libraries(bkma-test-nvrtc PRIVATE CUDA::nvrtc bkma_warnings GTest::gtest_main)
  gtest_discover_tests(bkma-test-nvrtc DISCOVERY_MODE PRE_TEST)
endif()
