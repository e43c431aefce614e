# bkma::core is the headers: all that a user's own operators need.
add_library(bkma_core INTERFACE)
add_library(bkma::core ALIAS bkma_core)
set_target_properties(bkma_core PROPERTIES EXPORT_NAME core)
target_include_directories(bkma_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(bkma_core INTERFACE cxx_std_20)
# Older CMakes do not know that nvcc has C++20.
target_compile_options(bkma_core INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>)

find_package(OpenMP COMPONENTS CXX)
set(bkma_WITH_OPENMP ${OpenMP_CXX_FOUND} CACHE INTERNAL "Whether bkma's CPU back end has threads")
if(bkma_WITH_OPENMP)
  target_link_libraries(bkma_core INTERFACE OpenMP::OpenMP_CXX)
  target_compile_options(bkma_core INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>)
  bkma_report("CPU threads" ON "OpenMP ${OpenMP_CXX_VERSION}")
else()
  bkma_report("CPU threads" OFF "OpenMP was not found: with clang, install libomp-dev")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/avx512.cmake)

target_compile_options(bkma_core INTERFACE
  "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:BKMA_HAS_NO_KERNELS>>>:${bkma_every_flags}>")
target_link_options(bkma_core INTERFACE ${bkma_link_flags})

# bkma::bkma adds the built-in operators, compiled for every back end that is on.
add_library(bkma STATIC)
add_library(bkma::bkma ALIAS bkma)
set(sources
  scan/cumsum.cpp scan/linear_recurrence.cpp
  interpolation/shift.cpp interpolation/shift_lagrange.cpp interpolation/shift_spline.cpp interpolation/shift_staged.cpp
  interpolation/spline_filter.cpp
  convolution/conv1d.cpp convolution/conv1d_half.cpp convolution/correlate1d.cpp convolution/fir.cpp
  convolution/correlate_two_axes.cpp convolution/resample.cpp
  tridiagonal/tridiagonal.cpp tridiagonal/tridiagonal_per_line.cpp tridiagonal/tridiagonal_shared.cpp
  banded/banded.cpp banded/banded_per_line.cpp banded/banded_shared.cpp
  splines/interpolate.cpp splines/interpolate_transposed.cpp splines/spline_basis.cpp splines/spline_plan.cpp
  iir/sosfilt.cpp
  common/coefficients.cpp common/library_queue.cpp)
if(bkma_BACKEND STREQUAL "cpu" AND NOT DEFINED CMAKE_UNITY_BUILD)
  # Each family of operators is compiled as one file, which reads the headers once. For a GPU the files stay
  # apart, as each takes far longer.
  target_sources(bkma PRIVATE ${sources})
  set_target_properties(bkma PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH family)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${family})
  endforeach()
else()
  bkma_add_kernels(bkma ${sources})
endif()
set_target_properties(bkma PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(bkma PUBLIC bkma_core PRIVATE $<BUILD_INTERFACE:bkma_warnings>)
# AdaptiveCpp compiles every kernel for the host too, where clang warns of loops that it cannot unroll.
target_compile_options(bkma PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>)
if(bkma_card_run_time AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  set_target_properties(bkma PROPERTIES CXX_COMPILER_LAUNCHER
    "${PROJECT_SOURCE_DIR}/cmake/link_card_code.sh;${bkma_card_run_time}")
endif()
if(bkma_BACKEND STREQUAL "cuda")
  target_link_libraries(bkma PUBLIC CUDA::cudart_static)
endif()
