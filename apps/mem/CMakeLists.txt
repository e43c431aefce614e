if(NOT BKMA_BUILD_MEM OR (BKMA_BUILD_MEM STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL))
  bkma_report("bkma-mem" OFF "set BKMA_BUILD_MEM=ON to build it")
  return()
endif()

find_package(ZLIB QUIET)
foreach(package CLI11 fmt nlohmann_json yaml-cpp)
  find_package(${package} CONFIG QUIET)
endforeach()
foreach(package CLI11 fmt nlohmann_json yaml-cpp ZLIB)
  if(NOT ${package}_FOUND)
    bkma_report_missing("bkma-mem" BKMA_BUILD_MEM "${package} was not found: `./run mem` installs what it needs")
    return()
  endif()
endforeach()
# yaml-cpp's target has its namespace from version 0.8.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

set(sources physics/integrator.cpp)
if(bkma_WITH_MPI)
  list(APPEND sources mpi_workers.cpp)
endif()
add_library(bkma_mem_kernels STATIC physics/assignments.cpp)
bkma_add_kernels(bkma_mem_kernels ${sources})
target_link_libraries(bkma_mem_kernels PUBLIC bkma::bkma bkma_processes PRIVATE bkma_warnings)

file(READ default.yaml default_yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS default.yaml)
configure_file(files/default_configuration.cpp.in default_configuration.cpp @ONLY)

add_library(bkma_mem STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/default_configuration.cpp
  files/configuration.cpp files/event_file.cpp files/lhco.cpp files/lhe.cpp files/pdf_set.cpp files/text_file.cpp
  files/weights_file.cpp files/xml_scanner.cpp plots.cpp simulation/detector.cpp simulation/generator.cpp
  simulation/observation.cpp weighing.cpp workers.cpp)
target_link_libraries(bkma_mem
  PUBLIC bkma_mem_kernels bkma_common ZLIB::ZLIB
  PRIVATE bkma_warnings nlohmann_json::nlohmann_json ${yaml})

add_executable(bkma-mem commands.cpp main.cpp)
target_compile_definitions(bkma-mem PRIVATE BKMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(bkma-mem PRIVATE bkma_mem bkma_warnings CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(bkma-mem PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
bkma_host_only(bkma_mem bkma-mem)

if(bkma_WITH_MPI)
  target_compile_definitions(bkma_mem PRIVATE BKMA_MEM_WITH_MPI)
  target_link_libraries(bkma_mem_kernels PRIVATE bkma::mpi bkma_common)
  bkma_report("bkma-mem" ON "with MPI")
else()
  bkma_report("bkma-mem" ON "for one process")
endif()
