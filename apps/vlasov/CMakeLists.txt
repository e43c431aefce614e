if(NOT BKMA_BUILD_VLASOV OR (BKMA_BUILD_VLASOV STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL))
  bkma_report("bkma-vlasov" OFF "set BKMA_BUILD_VLASOV=ON to build it")
  return()
endif()

# Finding HDF5 needs it.
enable_language(C)
foreach(package CLI11 Eigen3 fmt nlohmann_json yaml-cpp)
  find_package(${package} CONFIG QUIET)
endforeach()
find_package(HDF5 1.10.2 QUIET COMPONENTS C HL)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(FFTW QUIET IMPORTED_TARGET fftw3)
endif()
foreach(package CLI11 Eigen3 FFTW fmt HDF5 nlohmann_json yaml-cpp)
  if(NOT ${package}_FOUND)
    bkma_report_missing("bkma-vlasov" BKMA_BUILD_VLASOV "${package} was not found: `./run vlasov` installs what it needs")
    return()
  endif()
endforeach()
# yaml-cpp's target has its namespace from version 0.8.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

set(sources
  acceleration.cpp collisions.cpp field.cpp initial_state.cpp logbook.cpp moments.cpp phase_block.cpp
  row_stage.cpp simulation.cpp streaming.cpp)
if(bkma_WITH_MPI)
  list(APPEND sources mpi_ranks.cpp)
endif()
add_library(bkma_vlasov_kernels STATIC decomposition.cpp fourier.cpp)
bkma_add_kernels(bkma_vlasov_kernels ${sources})
target_link_libraries(bkma_vlasov_kernels PUBLIC bkma::bkma PRIVATE bkma_common bkma_warnings PkgConfig::FFTW)

add_library(bkma_vlasov STATIC
  case_text.cpp envelope.cpp fit.cpp hdf5.cpp job.cpp linear_theory.cpp output_folder.cpp plots.cpp
  processes.cpp recorder.cpp resolve.cpp run_files.cpp settings.cpp)
target_include_directories(bkma_vlasov PUBLIC .)
target_include_directories(bkma_vlasov SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS})
target_link_libraries(bkma_vlasov
  PUBLIC bkma_vlasov_kernels bkma_common ${yaml}
  PRIVATE bkma_warnings Eigen3::Eigen ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES})

add_executable(bkma-vlasov main.cpp report.cpp)
target_compile_definitions(bkma_vlasov PUBLIC BKMA_VERSION="${PROJECT_VERSION}")
target_link_libraries(bkma-vlasov PRIVATE bkma_vlasov bkma_warnings CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(bkma-vlasov PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
bkma_host_only(bkma_vlasov bkma-vlasov)

set(facts "HDF5 ${HDF5_VERSION}, FFTW")
if(bkma_BACKEND STREQUAL "cuda")
  target_compile_definitions(bkma_vlasov_kernels PRIVATE BKMA_VLASOV_WITH_CUFFT)
  target_link_libraries(bkma_vlasov_kernels PRIVATE CUDA::cufft)
  string(APPEND facts ", cuFFT")
endif()
if(bkma_WITH_MPI)
  target_compile_definitions(bkma_vlasov PRIVATE BKMA_VLASOV_WITH_MPI)
  target_link_libraries(bkma_vlasov_kernels PRIVATE bkma::mpi)
  string(APPEND facts ", MPI")
endif()
bkma_report("bkma-vlasov" ON "${facts}")
