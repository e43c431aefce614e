if(NOT BKMA_BUILD_CLI OR (BKMA_BUILD_CLI STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL))
  bkma_report("bkma command" OFF "set BKMA_BUILD_CLI=ON to build it")
  return()
endif()

foreach(package CLI11 fmt nlohmann_json)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    bkma_report_missing("bkma command" BKMA_BUILD_CLI
      "${package} was not found: install libcli11-dev, libfmt-dev and nlohmann-json3-dev")
    return()
  endif()
endforeach()

find_package(Threads REQUIRED)

foreach(model cuda openmp sycl)
  file(READ doctor/probes/${model}.cpp ${model}_probe)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS doctor/probes/${model}.cpp)
endforeach()
configure_file(doctor/probe_sources.hpp.in probe_sources.hpp @ONLY)

add_executable(bkma_cli
  advect.cpp advection_case.cpp bench.cpp child.cpp command.cpp files.cpp main.cpp numbers.cpp plan.cpp
  doctor.cpp doctor/drivers.cpp doctor/machine.cpp doctor/toolchains.cpp doctor/trials.cpp doctor/workshop.cpp
  roofline.cpp roofline/operators.cpp roofline/picture.cpp
  watch.cpp watch/activity.cpp)
target_include_directories(bkma_cli SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(bkma_cli PROPERTIES OUTPUT_NAME bkma RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
bkma_host_only(bkma_cli UNOPTIMISED)
target_compile_definitions(bkma_cli PRIVATE BKMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(bkma_cli PRIVATE
  bkma_bench bkma_common bkma_warnings CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
if(bkma_BACKEND STREQUAL "omp")
  # clang takes kernels from a static library only for a card that one of the program's own files names, and the
  # files above cannot be compiled for a card. So this file is the program's own, and not the library's.
  add_library(bkma_advection OBJECT ${PROJECT_SOURCE_DIR}/measure/advection.cpp)
  bkma_kernel_sources(${PROJECT_SOURCE_DIR}/measure/advection.cpp)
  target_link_libraries(bkma_advection PRIVATE bkma_bench bkma_warnings)
  target_link_libraries(bkma_cli PRIVATE bkma_advection)
endif()
bkma_report("bkma command" ON "CLI11 ${CLI11_VERSION}")
add_subdirectory(watch)
