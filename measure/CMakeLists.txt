# What `bkma bench`, `roofline`, `plan` and `advect` measure with, as "measure/NAME.hpp": the rows, their
# baselines and checks, the hardware probes, and timing. The programs in benchmarks/ use it too.

# The code that is timed, and the clock around it. It is optimised in full.
add_library(bkma_bench STATIC timing.cpp hardware/cpu_probes.cpp)
set(kernels baselines/contenders.cpp hardware/gpu_probes.cpp library_contender.cpp random_data.cpp)
# Under OpenMP offload the command compiles this file itself: cli/CMakeLists.txt says why.
if(NOT bkma_BACKEND STREQUAL "omp")
  list(APPEND kernels advection.cpp)
endif()
if(bkma_BACKEND STREQUAL "cpu" AND NOT DEFINED CMAKE_UNITY_BUILD)
  # Half of these files' time goes into the headers that they share. For a GPU they stay apart, as each takes
  # far longer, and a program should load only the kernels that it uses.
  target_sources(bkma_bench PRIVATE ${kernels})
  set_target_properties(bkma_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
else()
  bkma_add_kernels(bkma_bench ${kernels})
endif()
target_include_directories(bkma_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(bkma_bench PUBLIC bkma::bkma PRIVATE bkma_warnings)

# The code that sets rows up and checks their results.
add_library(bkma_bench_host OBJECT expected.cpp operator_table.cpp rig.cpp table.cpp hardware/profile.cpp)
bkma_host_only(bkma_bench_host)
target_include_directories(bkma_bench_host PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bkma_bench_host PRIVATE bkma::core bkma_warnings)
target_sources(bkma_bench PRIVATE $<TARGET_OBJECTS:bkma_bench_host>)

if(bkma_BACKEND STREQUAL "omp")
  # The baselines' `simd` is for GCC. clang warns that a GPU has no vectors.
  target_compile_options(bkma_bench PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  # Under GCC the driver compiles all of a program's kernels when it first runs, which for all the operators takes minutes.
  target_compile_definitions(bkma_bench_host PRIVATE $<$<CXX_COMPILER_ID:GNU>:BKMA_BENCH_NO_OPERATORS>)
endif()
