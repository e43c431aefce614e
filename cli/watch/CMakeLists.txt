# The libraries that `bkma watch` loads into a program. The command finds them from its own place,
# in the build folder as in an installed one.
file(RELATIVE_PATH from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/bkma)
target_compile_definitions(bkma_cli PRIVATE BKMA_WATCH_LIBRARIES="${from_command}")

function(bkma_watch_library name)
  add_library(bkma-${name} MODULE ${name}.cpp)
  bkma_host_only(bkma-${name})
  set_target_properties(bkma-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${from_command} CXX_VISIBILITY_PRESET hidden)
  target_compile_features(bkma-${name} PRIVATE cxx_std_20)
  # The program may have another C++ library, or none, and no sanitizer's run time.
  target_compile_options(bkma-${name} PRIVATE -fno-sanitize=all)
  target_link_options(bkma-${name} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL,--as-needed)
  target_link_libraries(bkma-${name} PRIVATE bkma_warnings ${CMAKE_DL_LIBS})
  add_dependencies(bkma_cli bkma-${name})
  if(BKMA_INSTALL)
    install(TARGETS bkma-${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/bkma)
  endif()
endfunction()

bkma_watch_library(audit)

# CUPTI serves whatever the back end is, and Debian has it apart from the toolkit.
find_program(BKMA_NVCC nvcc HINTS ${CUDAToolkit_BIN_DIR} PATHS /usr/local/cuda/bin)
set(places "")
if(BKMA_NVCC)
  file(REAL_PATH ${BKMA_NVCC} nvcc)
  cmake_path(SET toolkit NORMALIZE ${nvcc}/../..)
  set(places ${toolkit} ${toolkit}/extras/CUPTI)
endif()
find_path(BKMA_CUPTI_INCLUDE cupti.h HINTS ${places} PATH_SUFFIXES include)
find_path(BKMA_CUDA_INCLUDE cuda.h HINTS ${places} PATH_SUFFIXES include)
find_library(BKMA_CUPTI cupti HINTS ${places} PATH_SUFFIXES lib64 lib)
if(NOT BKMA_CUPTI OR NOT BKMA_CUPTI_INCLUDE OR NOT BKMA_CUDA_INCLUDE)
  bkma_report("watching CUDA" OFF "CUPTI was not found: install libcupti-dev and nvidia-cuda-dev")
  return()
endif()

bkma_watch_library(injection)
cmake_path(GET BKMA_CUPTI PARENT_PATH cupti_folder)
cmake_path(GET BKMA_CUPTI FILENAME cupti_file)
set_target_properties(bkma-injection PROPERTIES BUILD_RPATH ${cupti_folder} INSTALL_RPATH ${cupti_folder})
target_include_directories(bkma-injection SYSTEM PRIVATE ${BKMA_CUPTI_INCLUDE} ${BKMA_CUDA_INCLUDE})
target_compile_definitions(bkma-injection PRIVATE BKMA_CUPTI_FILE="${cupti_file}")
bkma_report("watching CUDA" ON ${BKMA_CUPTI})
