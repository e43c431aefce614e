# bkma_kernel_sources(FILE...) marks the sources that hold operators, which are then compiled for the
# GPU back end. For CUDA that is only if the calling project has enabled the language.
function(bkma_kernel_sources)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS ${bkma_KERNEL_FLAGS})
  if(bkma_BACKEND STREQUAL "cuda" AND CMAKE_CUDA_COMPILER_LOADED)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
    # BKMA_LAMBDA needs it.
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS --extended-lambda)
  endif()
endfunction()
