# The OpenCL driver over CUDA. It shares nothing with the library, so `cmake -S opencl` builds it alone.
cmake_minimum_required(VERSION 3.22)
file(STRINGS ../CMakeLists.txt version REGEX "^project\\(bkma ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(bkma-opencl VERSION ${version} LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  option(BKMA_BUILD_TESTS "The tests, which need GoogleTest" OFF)
  option(BKMA_BUILD_BENCHMARKS "The benchmark, which needs CLBlast" OFF)
  option(BKMA_INSTALL "The install rules" ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  enable_testing()
endif()

include(GNUInstallDirs)
include(dependencies.cmake)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

# The parts find each other by their relative places, in the build folder as in an installed one.
file(RELATIVE_PATH from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
cmake_path(SET library_folder NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_command})
set(compiler_folder ${library_folder}/bkma/opencl)

add_library(bkma_opencl_common STATIC common/image.cpp common/request.cpp)
target_include_directories(bkma_opencl_common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(bkma_opencl_common PUBLIC BKMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(bkma_opencl_common PUBLIC fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_library(bkma_opencl_cuda STATIC driver/cuda.cpp)
target_include_directories(bkma_opencl_cuda SYSTEM PUBLIC ${BKMA_OPENCL_INCLUDE} ${BKMA_CUDA_INCLUDE})
# The table of entry points is laid out for the latest version, whichever a driver has.
target_compile_definitions(bkma_opencl_cuda PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(bkma_opencl_cuda PUBLIC bkma_opencl_common ${CMAKE_DL_LIBS})

add_library(bkma_opencl_driver MODULE
  driver/allocator.cpp driver/buffer.cpp driver/context.cpp driver/device.cpp driver/event.cpp driver/fill.cpp
  driver/kernel.cpp driver/program.cpp driver/queue.cpp driver/range.cpp driver/rectangle.cpp driver/watcher.cpp
  driver/api/buffer.cpp driver/api/context.cpp driver/api/device.cpp driver/api/event.cpp driver/api/kernel.cpp
  driver/api/platform.cpp driver/api/program.cpp driver/api/queue.cpp driver/api/transfer.cpp
  driver/api/unsupported.cpp)
set_target_properties(bkma_opencl_driver PROPERTIES OUTPUT_NAME bkma-opencl LIBRARY_OUTPUT_DIRECTORY ${library_folder})
target_link_libraries(bkma_opencl_driver PRIVATE bkma_opencl_cuda Threads::Threads)
# It stays loaded, as its thread may outlive the loader's interest.
target_link_options(bkma_opencl_driver PRIVATE LINKER:-z,nodelete,--version-script=${PROJECT_SOURCE_DIR}/driver/exports.map)

add_executable(bkma_opencl_compiler
  compiler/assembler_level.cpp compiler/back_end.cpp compiler/cache.cpp compiler/entry_points.cpp
  compiler/front_end.cpp compiler/globals.cpp compiler/instructions.cpp compiler/linker.cpp compiler/main.cpp
  compiler/options.cpp compiler/printf.cpp compiler/signatures.cpp)
set_target_properties(bkma_opencl_compiler PROPERTIES
  OUTPUT_NAME compiler RUNTIME_OUTPUT_DIRECTORY ${compiler_folder} INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(bkma_opencl_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(bkma_opencl_compiler PRIVATE bkma_opencl_common ${BKMA_CLANG_LIBRARY} LLVM)
configure_file(${BKMA_OPENCL_C_HEADER} ${compiler_folder}/opencl-c-base.h COPYONLY)
include(builtins/builtins.cmake)

add_executable(bkma-opencl command/main.cpp)
target_compile_definitions(bkma-opencl PRIVATE BKMA_OPENCL_DRIVER="${from_command}/libbkma-opencl.so")
target_link_libraries(bkma-opencl PRIVATE bkma_opencl_cuda CLI11::CLI11)
add_dependencies(bkma-opencl bkma_opencl_driver bkma_opencl_compiler bkma_opencl_builtins)

# Their time is spent in libraries, whose headers are slow to optimise.
foreach(target bkma_opencl_common bkma_opencl_compiler bkma-opencl)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

if(BKMA_INSTALL)
  install(TARGETS bkma-opencl bkma_opencl_driver LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS bkma_opencl_compiler DESTINATION ${CMAKE_INSTALL_LIBDIR}/bkma/opencl)
  install(FILES ${compiler_folder}/builtins.bc ${compiler_folder}/opencl-c-base.h
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/bkma/opencl)
endif()
if(BKMA_BUILD_TESTS)
  add_subdirectory(../tests/opencl tests)
endif()
if(BKMA_BUILD_BENCHMARKS)
  add_subdirectory(../benchmarks/opencl benchmarks)
endif()
