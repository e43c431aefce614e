# What `bkma bench`, `roofline`, `plan` and `advect` measure with, as "measure/NAME.hpp": the rows, their
# baselines and checks, the hardware probes, and timing. The programs in benchmarks/ use it too.
add_library(bkma_bench STATIC
  expected.cpp operator_table.cpp rig.cpp table.cpp timing.cpp hardware/cpu_probes.cpp hardware/profile.cpp)
bkma_add_kernels(bkma_bench baselines/contenders.cpp hardware/gpu_probes.cpp library_contender.cpp random_data.cpp)
target_include_directories(bkma_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(bkma_bench PUBLIC bkma::bkma PRIVATE bkma_warnings)
if(bkma_BACKEND STREQUAL "omp")
  # The baselines' `simd` is for GCC. clang warns that a GPU has no vectors.
  target_compile_options(bkma_bench PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  # Under GCC the driver compiles all of a program's kernels when it first runs, which for all the operators takes minutes.
  set_source_files_properties(operator_table.cpp PROPERTIES
    COMPILE_DEFINITIONS $<$<CXX_COMPILER_ID:GNU>:BKMA_BENCH_NO_OPERATORS>)
endif()
