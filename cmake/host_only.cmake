# bkma_host_only(TARGET...) is for the commands' plumbing, which holds no kernels and no hot loops.
function(bkma_host_only)
  foreach(target IN LISTS ARGN)
    # clang can read neither CLI11 nor fmt as code for a card.
    set_target_properties(${target} PROPERTIES BKMA_HAS_NO_KERNELS ON)
    if(bkma_is_adaptivecpp)
      target_compile_options(${target} PRIVATE --acpp-targets=omp)
    elseif(bkma_BACKEND STREQUAL "hip")
      target_compile_options(${target} PRIVATE "SHELL:-x c++" ${bkma_every_flags} -Qunused-arguments)
    endif()
    # Their libraries take longer to compile than our own code: do it once, and lightly.
    if(NOT DEFINED CMAKE_UNITY_BUILD)
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
    if(CMAKE_BUILD_TYPE STREQUAL "Release")
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
    endif()
  endforeach()
endfunction()
