find_package(GTest REQUIRED)
# For the emulated GPU's fibres. It is linked in, so that packed tests run on another machine.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)
string(REGEX MATCH "^(cpu|cuda)$" host_compiler_is_plain ${bkma_BACKEND})
string(COMPARE NOTEQUAL ${bkma_BACKEND} cpu has_gpu_backend)
string(COMPARE NOTEQUAL "${host_compiler_is_plain}" "" host_compiler_is_plain)
option(BKMA_TEST_HOST "Compile the shared suite for the CPU and the emulated GPU" ${host_compiler_is_plain})
option(BKMA_TEST_GPU "Compile the shared suite for the GPU back end" ${has_gpu_backend})
option(BKMA_TEST_EMULATED_OPERATORS "Compile the built-in operators again, for the emulated GPU" OFF)

string(REPLACE cpu gpu library_device ${bkma_BACKEND})
add_compile_definitions(BKMA_TEST_LIBRARY_DEVICE="${library_device}")

# The emulator is optimised in every build, or its scheduler would take most of the tests' time.
add_library(bkma_emulator STATIC support/emulated_gpu.cpp)
target_link_libraries(bkma_emulator PRIVATE bkma::core bkma_warnings Boost::context)
target_compile_options(bkma_emulator PRIVATE -O2)

# One suite for every device.
set(shared_suite
  pattern/along_test.cpp pattern/arguments_test.cpp pattern/composite_test.cpp pattern/inner_trips_test.cpp
  pattern/composition_test.cpp pattern/conversion_test.cpp
  pattern/fading_test.cpp pattern/for_each_test.cpp pattern/ghost_cells_test.cpp pattern/map_test.cpp pattern/combined_windows_test.cpp pattern/point_operands_test.cpp pattern/reduce_test.cpp
  pattern/rerun_test.cpp pattern/sweep_test.cpp
  ops/short_forms_test.cpp ops/vegas_test.cpp support/devices.cpp support/random_case.cpp)
list(TRANSFORM shared_suite PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

if(BKMA_TEST_HOST)
  find_package(Eigen3 REQUIRED NO_MODULE)
  add_executable(bkma-test ${shared_suite}
    backend/half_test.cpp backend/queue_test.cpp core/occupancy_test.cpp core/overlap_test.cpp core/planner_test.cpp
    core/convert_test.cpp core/foreign_arrays_test.cpp core/view_test.cpp pattern/silence_test.cpp)
  target_link_libraries(bkma-test PRIVATE bkma::core bkma_warnings bkma_emulator Eigen3::Eigen GTest::gtest_main)
  # Quicker to compile. Under GCC the CPU's inner loops are optimised in full all the same.
  target_compile_options(bkma-test PRIVATE $<$<CONFIG:Release>:-O1>)
  gtest_discover_tests(bkma-test NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

  set(messages_test Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/messages_test.py)
  add_test(NAME compile_fail.operators COMMAND ${messages_test} ${CMAKE_CXX_COMPILER} HostTest.test_operators)
  add_test(NAME compile_fail.arrays COMMAND ${messages_test} ${CMAKE_CXX_COMPILER} HostTest.test_arrays)
  get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  set_tests_properties(compile_fail.arrays PROPERTIES ENVIRONMENT CPLUS_INCLUDE_PATH=${eigen_headers})
  if(bkma_BACKEND STREQUAL "cuda")
    add_test(NAME compile_fail.host_code COMMAND ${messages_test} ${CMAKE_CUDA_COMPILER} NvccTest)
  endif()
endif()

# The compiled library, from files that hold no kernels.
add_executable(bkma-test-operators
  ops/banded_test.cpp ops/complex_test.cpp ops/convolution_test.cpp ops/interpolate_test.cpp ops/library_queue_test.cpp ops/line_solve_test.cpp
  ops/precision_test.cpp ops/recurrences_test.cpp ops/shift_test.cpp
  support/devices.cpp support/random_case.cpp)
target_link_libraries(bkma-test-operators PRIVATE bkma::bkma bkma_warnings bkma_emulator GTest::gtest_main)
target_compile_options(bkma-test-operators PRIVATE $<$<CONFIG:Release>:-O1>)
gtest_discover_tests(bkma-test-operators NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

# The same tests, over a copy of the library whose GPU is the emulator.
if(BKMA_TEST_EMULATED_OPERATORS)
  add_library(bkma_emulated STATIC)
  get_target_property(library_sources bkma SOURCES)
  foreach(source IN LISTS library_sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
    target_sources(bkma_emulated PRIVATE ${source})
  endforeach()
  target_compile_options(bkma_emulated PRIVATE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/support/emulated_gpu.hpp")
  target_link_libraries(bkma_emulated PUBLIC bkma::core bkma_warnings bkma_emulator)

  get_target_property(operator_tests bkma-test-operators SOURCES)
  add_executable(bkma-test-operators-emulated ${operator_tests} ops/chain_test.cpp)
  target_compile_definitions(bkma-test-operators-emulated PRIVATE BKMA_TEST_EMULATED_OPERATORS)
  target_link_libraries(bkma-test-operators-emulated PRIVATE bkma_emulated GTest::gtest_main)
  gtest_discover_tests(bkma-test-operators-emulated TEST_PREFIX emulated. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endif()

add_subdirectory(backend)
include(released.cmake)

if(BKMA_TEST_GPU)
  add_subdirectory(gpu)
endif()

if(TARGET bkma_c)
  add_subdirectory(bindings)
endif()

if(bkma_WITH_MPI)
  add_subdirectory(mpi)
endif()

if(TARGET bkma_vlasov)
  add_subdirectory(vlasov)
endif()

if(TARGET bkma_processes)
  add_subdirectory(mem)
endif()

if(BKMA_BUILD_BENCHMARKS)
  add_test(NAME study_versions COMMAND bkma-versions ${bkma_BACKEND} 40)
  set_tests_properties(study_versions PROPERTIES SKIP_REGULAR_EXPRESSION "no .* device is available")
endif()

add_test(NAME scripts COMMAND Python3::Interpreter -B -m unittest discover -p *_test.py
  -s ${CMAKE_CURRENT_SOURCE_DIR}/scripts)
add_test(NAME docs COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
add_test(NAME layers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
if(TARGET bkma_cli)
  foreach(topic Command Doctor Roofline Watch)
    string(TOLOWER ${topic} name)
    set(script Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/${name}_test.py $<TARGET_FILE:bkma_cli>)
    add_test(NAME command.${name} COMMAND ${script} ${topic}Test)
    add_test(NAME command.${name}_on_gpu COMMAND ${script} GpuTest)
    set_tests_properties(command.${name}_on_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  endforeach()
endif()
