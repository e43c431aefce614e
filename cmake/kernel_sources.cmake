# bkma_kernel_sources(FILE...) marks the sources that hold operators. They go to nvcc if the calling
# project has enabled CUDA, and stay with the C++ compiler otherwise.
function(bkma_kernel_sources)
  if(bkma_WITH_CUDA AND CMAKE_CUDA_COMPILER_LOADED)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
    # BKMA_LAMBDA needs it.
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS --extended-lambda)
  endif()
endfunction()
