add_library(bkma_bench STATIC
  baselines/contenders.cpp expected.cpp library_contender.cpp measure.cpp operator_table.cpp
  random_data.cpp table.cpp timing.cpp hardware/cpu_probes.cpp hardware/gpu_probes.cpp hardware/profile.cpp)
bkma_kernel_sources(baselines/contenders.cpp hardware/gpu_probes.cpp library_contender.cpp random_data.cpp)
target_include_directories(bkma_bench PUBLIC .)
target_link_libraries(bkma_bench PUBLIC bkma::bkma PRIVATE bkma_warnings)
if(bkma_BACKEND STREQUAL "omp")
  # The baselines' `simd` is for GCC. clang warns that a GPU has no vectors.
  target_compile_options(bkma_bench PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  # Under GCC the driver compiles all of a program's kernels when it first runs, which for all the operators takes minutes.
  set_source_files_properties(operator_table.cpp PROPERTIES
    COMPILE_DEFINITIONS $<$<CXX_COMPILER_ID:GNU>:BKMA_BENCH_NO_OPERATORS>)
endif()

if(BKMA_BUILD_BENCHMARKS)
  add_executable(bkma-tune tune.cpp)
  add_executable(bkma-outside-operator outside_operator.cpp)
  # The last level given wins, and the library was built with another.
  target_compile_options(bkma-outside-operator PRIVATE -O2)
  set(programs bkma-tune bkma-outside-operator)
  if(bkma_BACKEND STREQUAL "cuda")
    add_executable(bkma-launch-cost launch_cost.cpp)
    bkma_kernel_sources(launch_cost.cpp)
    list(APPEND programs bkma-launch-cost)
  endif()
  add_executable(bkma-matrix-elements matrix_elements.cpp)
  add_executable(bkma-vegas vegas.cpp)
  bkma_kernel_sources(matrix_elements.cpp vegas.cpp)
  target_link_libraries(bkma-matrix-elements PRIVATE bkma_processes)
  # Without it, ptxas gives a kernel that must spill a great deal only 32 registers.
  target_compile_options(bkma-matrix-elements PRIVATE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xptxas=--minnctapersm=1>)
  list(APPEND programs bkma-matrix-elements bkma-vegas)
  if(TARGET bkma_vlasov)
    add_executable(bkma-vlasov-step vlasov_step.cpp)
    target_link_libraries(bkma-vlasov-step PRIVATE bkma_vlasov)
    bkma_host_only(bkma-vlasov-step)
    list(APPEND programs bkma-vlasov-step)
  endif()
  foreach(program IN LISTS programs)
    target_link_libraries(${program} PRIVATE bkma_bench bkma_warnings)
  endforeach()
  add_subdirectory(study)
endif()
