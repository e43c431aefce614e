set(sources distributed_array_test.cpp split_array_test.cpp split_operators_test.cpp world.cpp)
if(BKMA_TEST_GPU)
  add_executable(bkma-test-mpi)
  bkma_add_kernels(bkma-test-mpi ${sources})
else()
  add_executable(bkma-test-mpi ${sources})
endif()
target_link_libraries(bkma-test-mpi PRIVATE bkma::bkma bkma::mpi bkma_warnings GTest::gtest)
# Optimising the host's side of these tests would take longer than running it.
target_compile_options(bkma-test-mpi PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)

# Open MPI reads these, and others ignore them.
set(environment OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
execute_process(COMMAND id -u OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
if(user STREQUAL "0")
  list(APPEND environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
endif()

foreach(ranks 1 2 3 4 5 6)
  add_test(NAME mpi_on_${ranks}_ranks COMMAND
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:bkma-test-mpi> --gtest_brief=1)
  set_tests_properties(mpi_on_${ranks}_ranks PROPERTIES ENVIRONMENT "${environment}" RUN_SERIAL ON TIMEOUT 300)
endforeach()
