if(NOT BKMA_SYCL)
  bkma_report("SYCL back end" OFF "use the preset sycl-dpcpp or sycl-acpp")
  return()
endif()

set(BKMA_SYCL_TARGETS "" CACHE STRING "For -fsycl-targets or --acpp-targets; empty for the compiler's default")
check_cxx_source_compiles("int main() { return __ADAPTIVECPP__; }" bkma_is_adaptivecpp)
if(bkma_is_adaptivecpp)
  set(bkma_sycl_compiler AdaptiveCpp)
  if(BKMA_SYCL_TARGETS)
    set(bkma_every_flags --acpp-targets=${BKMA_SYCL_TARGETS})
  endif()
  if(BKMA_SYCL_TARGETS MATCHES "cuda|hip")
    # A large kernel is otherwise called from its entry point, and each thread copies its arguments to the stack.
    set(bkma_kernel_flags -fgpu-inline-threshold=1000000)
  endif()
  # CMake takes OpenMP to be linked already, as it is only for AdaptiveCpp's default targets.
  set(bkma_link_flags ${bkma_every_flags} -fopenmp)
else()
  set(bkma_sycl_compiler DPC++)
  # With an image for each kernel, a device builds only those that run, and FP64 in one spoils no other.
  set(bkma_link_flags -fsycl -fsycl-device-code-split=per_kernel)
  if(BKMA_SYCL_TARGETS)
    list(APPEND bkma_link_flags -fsycl-targets=${BKMA_SYCL_TARGETS})
  endif()
  set(bkma_kernel_flags ${bkma_link_flags})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
    # icpx turns fast maths on by default, which loses NaNs. This is every other compiler's default.
    list(APPEND bkma_kernel_flags -fp-model=precise)
    # Also for our files without kernels. Otherwise `main` flushes subnormal numbers for the whole program.
    add_compile_options(-fp-model=precise)
  endif()
endif()
bkma_require_builds(bkma_sycl_builds
  "#include <sycl/sycl.hpp>\nint main() { sycl::queue().single_task([] {}); }"
  "set CMAKE_CXX_COMPILER to DPC++'s icpx (conda-forge has dpcpp_linux-64) or AdaptiveCpp's acpp")
set(bkma_backend sycl)
bkma_report("SYCL back end" ON "${bkma_sycl_compiler} ${BKMA_SYCL_TARGETS}")
