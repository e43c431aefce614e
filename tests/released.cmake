# Builds and registers the C++ programs of released/ that need no installed package. That folder is
# never edited, so whatever must follow the build is here.
set(released ${CMAKE_CURRENT_LIST_DIR}/released)
add_test(NAME released.unedited COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/released_test.py)

# bkma_released_test(NAME DEVICE FILE...) makes bkma-released-NAME, which exits with 77 if DEVICE is absent.
function(bkma_released_test name device)
  set(target bkma-released-${name})
  add_executable(${target} ${ARGN})
  # These files could not be mended for a later linter, and a unity build would join their compilers.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
  add_test(NAME released.${name} COMMAND ${target} ${device} WORKING_DIRECTORY ${released}/stored/process)
  set_tests_properties(released.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(BKMA_TEST_HOST)
  # The headers alone: no flag but the language's, and nothing to link.
  bkma_released_test(patterns cpu ${released}/cpp/patterns.cpp)
  target_include_directories(bkma-released-patterns PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(bkma-released-patterns PRIVATE cxx_std_20)
  foreach(name generated_process shipped_processes)
    bkma_released_test(${name} cpu ${released}/cpp/${name}.cpp)
    target_link_libraries(bkma-released-${name} PRIVATE bkma_processes)
  endforeach()
  foreach(name patterns generated_process shipped_processes)
    target_compile_options(bkma-released-${name} PRIVATE -O0)
  endforeach()
endif()

if(BKMA_TEST_GPU)
  # Whether a file holds kernels is a property of the file, so the GPU's programs get files of their own.
  foreach(name back_end patterns generated_process)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/released_${name}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${released}/cpp/${name}.cpp\"\n")
    bkma_kernel_sources(${source})
    bkma_released_test(${name}-gpu ${bkma_BACKEND} ${source})
    target_link_libraries(bkma-released-${name}-gpu PRIVATE bkma::core bkma_processes)
  endforeach()
  target_sources(bkma-released-back_end-gpu PRIVATE ${released}/cpp/host_part.cpp)
  bkma_released_test(built_in-gpu ${bkma_BACKEND} ${released}/cpp/built_in.cpp)
  target_link_libraries(bkma-released-built_in-gpu PRIVATE bkma::bkma)
endif()
