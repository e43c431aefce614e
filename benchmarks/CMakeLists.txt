add_library(bkma_bench STATIC
  baselines/contenders.cpp expected.cpp library_contender.cpp measure.cpp operator_table.cpp
  random_data.cpp table.cpp timing.cpp)
bkma_kernel_sources(baselines/contenders.cpp library_contender.cpp random_data.cpp)
target_include_directories(bkma_bench PUBLIC .)
target_link_libraries(bkma_bench PUBLIC bkma::bkma PRIVATE bkma_warnings)
if(bkma_BACKEND STREQUAL "omp")
  # The baselines' `simd` is for GCC. clang warns that a GPU has no vectors.
  target_compile_options(bkma_bench PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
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
  foreach(program IN LISTS programs)
    target_link_libraries(${program} PRIVATE bkma_bench bkma_warnings)
  endforeach()
  add_subdirectory(study)
endif()
