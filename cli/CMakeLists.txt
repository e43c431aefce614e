if(NOT BKMA_BUILD_CLI OR (BKMA_BUILD_CLI STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL))
  bkma_report("bkma command" OFF "set BKMA_BUILD_CLI=ON to build it")
  return()
endif()

foreach(package CLI11 fmt nlohmann_json)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    set(reason "${package} was not found: install libcli11-dev, libfmt-dev and nlohmann-json3-dev")
    if(NOT BKMA_BUILD_CLI STREQUAL "AUTO")
      message(FATAL_ERROR "BKMA_BUILD_CLI is ${BKMA_BUILD_CLI}, but ${reason}")
    endif()
    bkma_report("bkma command" OFF "${reason}")
    return()
  endif()
endforeach()

add_executable(bkma_cli
  advect.cpp advection_case.cpp advection_solver.cpp bench.cpp command.cpp main.cpp numbers.cpp plan.cpp)
bkma_kernel_sources(advection_solver.cpp)
# CLI11 and nlohmann-json take longer to compile than our own code: do it once, and lightly.
set_target_properties(bkma_cli PROPERTIES OUTPUT_NAME bkma)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(bkma_cli PROPERTIES UNITY_BUILD ON)
endif()
set_source_files_properties(advection_solver.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  target_compile_options(bkma_cli PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()
target_compile_definitions(bkma_cli PRIVATE BKMA_VERSION="${PROJECT_VERSION}")
# fmt's headers alone, so that the installed command needs no library of it.
target_link_libraries(bkma_cli PRIVATE
  bkma_bench bkma_warnings CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
bkma_report("bkma command" ON "CLI11 ${CLI11_VERSION}")
