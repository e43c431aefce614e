# A project that takes bkma from a git URL.
cmake_minimum_required(VERSION 3.22)
project(fetches_bkma LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(bkma GIT_REPOSITORY ${BKMA_GIT_URL} GIT_TAG ${BKMA_GIT_TAG})
FetchContent_MakeAvailable(bkma)

enable_testing()
foreach(example map built_in)
  add_executable(${example} ${bkma_SOURCE_DIR}/examples/${example}.cpp)
  bkma_kernel_sources(${bkma_SOURCE_DIR}/examples/${example}.cpp)
  target_link_libraries(${example} PRIVATE bkma::bkma)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

# This one needs the headers alone, so it is quick to build for any back end.
add_executable(window ${bkma_SOURCE_DIR}/examples/window.cpp)
bkma_kernel_sources(${bkma_SOURCE_DIR}/examples/window.cpp)
target_link_libraries(window PRIVATE bkma::core)
add_test(NAME window COMMAND window)
