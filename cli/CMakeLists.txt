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

add_library(bkma_advection OBJECT advection_solver.cpp)
bkma_kernel_sources(advection_solver.cpp)
target_link_libraries(bkma_advection PUBLIC bkma_bench PRIVATE bkma_warnings)

add_executable(bkma_cli advect.cpp advection_case.cpp bench.cpp command.cpp main.cpp numbers.cpp plan.cpp)
set_target_properties(bkma_cli PROPERTIES OUTPUT_NAME bkma)
bkma_host_only(bkma_cli)
target_compile_definitions(bkma_cli PRIVATE BKMA_VERSION="${PROJECT_VERSION}")
# fmt's headers alone, so that the installed command needs no library of it.
target_link_libraries(bkma_cli PRIVATE
  bkma_advection bkma_warnings CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
bkma_report("bkma command" ON "CLI11 ${CLI11_VERSION}")
