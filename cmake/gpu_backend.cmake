# Chooses the one GPU back end of this build. Sets:
#   bkma_BACKEND       cpu, cuda, hip, sycl or omp
#   bkma_KERNEL_FLAGS  for the sources that hold operators
#   bkma_every_flags   for every source, where the compiler needs all of them to agree
#   bkma_link_flags    for whatever links them

include(CheckCXXSourceCompiles)
include(${CMAKE_CURRENT_LIST_DIR}/nvidia_cards.cmake)

# Stops with the remedy unless `source` builds with the back end's flags.
function(bkma_require_builds name source remedy)
  string(JOIN " " CMAKE_REQUIRED_FLAGS ${bkma_kernel_flags} ${bkma_every_flags})
  set(CMAKE_REQUIRED_LINK_OPTIONS ${bkma_link_flags})
  set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
  check_cxx_source_compiles("${source}" ${name})
  if(NOT ${name})
    # So that the check runs again once the remedy is in place.
    unset(${name} CACHE)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} ${CMAKE_REQUIRED_FLAGS} cannot build a kernel: ${remedy}")
  endif()
endfunction()

set(bkma_asked "")
foreach(option BKMA_CUDA BKMA_HIP BKMA_SYCL BKMA_OMP_TARGET)
  if(${option} AND NOT ${option} STREQUAL "AUTO")
    list(APPEND bkma_asked ${option})
  endif()
endforeach()
if(bkma_asked MATCHES ";")
  list(JOIN bkma_asked " and " bkma_asked)
  message(FATAL_ERROR "${bkma_asked} are on, but a build has one GPU back end: use a build folder for each")
elseif(bkma_asked AND NOT bkma_asked STREQUAL "BKMA_CUDA")
  set(BKMA_CUDA OFF)
endif()

set(bkma_backend cpu)
set(bkma_kernel_flags "")
set(bkma_every_flags "")
set(bkma_link_flags "")
foreach(backend cuda hip sycl omp_target)
  include(${CMAKE_CURRENT_LIST_DIR}/find_${backend}.cmake)
endforeach()
set(bkma_BACKEND ${bkma_backend} CACHE INTERNAL "bkma's GPU back end, or cpu")
set(bkma_KERNEL_FLAGS "${bkma_kernel_flags}" CACHE INTERNAL "For the sources that hold operators")
