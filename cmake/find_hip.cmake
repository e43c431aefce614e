if(NOT BKMA_HIP)
  bkma_report("HIP back end" OFF "use the preset hip")
  return()
endif()

set(BKMA_HIP_ARCH gfx90a CACHE STRING "The AMD architectures to compile for")
list(TRANSFORM BKMA_HIP_ARCH PREPEND --offload-arch= OUTPUT_VARIABLE bkma_every_flags)
set(bkma_link_flags ${bkma_every_flags})
bkma_require_builds(bkma_hip_builds
  "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }"
  "install hipcc, and set CMAKE_CXX_COMPILER to it")
set(bkma_backend hip)
list(JOIN BKMA_HIP_ARCH ", " bkma_cards)
bkma_report("HIP back end" ON "for ${bkma_cards}")
