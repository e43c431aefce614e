if(NOT BKMA_OMP_TARGET)
  bkma_report("OpenMP offload" OFF "use the preset omp-gcc or omp-clang")
  return()
endif()

if(NOT DEFINED BKMA_OMP_ARCH)
  bkma_nvidia_architectures(bkma_cards)
  list(GET bkma_cards 0 bkma_cards)
  set(BKMA_OMP_ARCH sm_${bkma_cards} CACHE STRING "The card to offload to: sm_NN; with clang also gfxNNN, or host")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  if(NOT BKMA_OMP_ARCH MATCHES "^sm_([0-9]+)$" OR CMAKE_MATCH_1 LESS 70)
    message(FATAL_ERROR "BKMA_OMP_ARCH is ${BKMA_OMP_ARCH}, but with GCC it must be sm_70 or later")
  endif()
  # The driver compiles PTX for any later card. GCC's own default is too old for today's ptxas.
  set(bkma_ptx 80)
  if(CMAKE_MATCH_1 LESS 80)
    set(bkma_ptx 70)
  endif()
  set(BKMA_OMP_LANE_STACK 1536 CACHE STRING "Bytes of stack for each GPU thread under GCC")
  set(bkma_link_flags -fopenmp -foffload=nvptx-none -foffload-options=-lm
    -foffload-options=nvptx-none=-misa=sm_${bkma_ptx}
    -foffload-options=nvptx-none=-msoft-stack-reserve-local=${BKMA_OMP_LANE_STACK})
  # Some distributions turn these protections on, and the offload compiler has neither.
  set(bkma_kernel_flags ${bkma_link_flags} -DBKMA_OMP_TARGET=${bkma_ptx} -DBKMA_OMP_LANE_STACK=${BKMA_OMP_LANE_STACK}
    -fcf-protection=none -fno-stack-protector)
  # On a large file, GCC 12's garbage collector frees trees that it has yet to write out for the
  # offload compiler, and then crashes. So it does not run until the heap has reached 8 GB.
  list(APPEND bkma_kernel_flags --param=ggc-min-heapsize=8388608)
  # GCC's table of target regions holds absolute addresses.
  list(APPEND bkma_link_flags -no-pie -ldl)
  set(bkma_remedy "install gcc-offload-nvptx and libgomp-plugin-nvptx1")
  if(bkma_ptx EQUAL 70)
    string(APPEND bkma_remedy ", and put CUDA 12's ptxas first on the PATH, as CUDA 13's refuses sm_70")
  endif()
else()
  if(BKMA_OMP_ARCH STREQUAL "host")
    set(bkma_link_flags -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu)
  else()
    # Only at link time does clang see that a kernel's locals need not be moved to the heap.
    set(bkma_link_flags -fopenmp --offload-arch=${BKMA_OMP_ARCH} -foffload-lto)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                    OUTPUT_VARIABLE bkma_clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE)
    find_library(bkma_card_run_time omptarget.devicertl PATHS ${bkma_clang_resources}/../.. NO_DEFAULT_PATH)
  endif()
  # clang takes kernels from a static library only for a card that one of the program's own files names.
  set(bkma_every_flags ${bkma_link_flags})
  set(bkma_kernel_flags -DBKMA_OMP_TARGET)
  set(bkma_remedy "install clang's libomp-dev and clang-tools, and the card's toolkit")
endif()
bkma_require_builds(bkma_omp_target_builds "int main() {\n#pragma omp target\n{}\n}" "${bkma_remedy}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Without optimisation, GCC gives a simd loop one lane of the GPU.
  list(APPEND bkma_kernel_flags $<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-O1>)
elseif(NOT BKMA_OMP_ARCH STREQUAL "host")
  # Below -O2, clang leaves a kernel's locals on the heap, which overflows or misaligns them.
  # It compiles kernels again as it links, and crashes there at -O0. These come after a project's own level.
  list(APPEND bkma_kernel_flags -O3)
  list(APPEND bkma_link_flags -O3)
endif()
set(bkma_backend omp)
bkma_report("OpenMP offload" ON "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, for ${BKMA_OMP_ARCH}")
