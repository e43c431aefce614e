# bkma::mpi is the headers of include/bkma/mpi, with MPI.

set(bkma_WITH_MPI OFF CACHE INTERNAL "Whether there is a bkma::mpi")
if(NOT BKMA_MPI OR (BKMA_MPI STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL))
  bkma_report("MPI component" OFF "set BKMA_MPI=ON to build it")
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  bkma_report_missing("MPI component" BKMA_MPI "MPI was not found: install libopenmpi-dev and openmpi-bin")
  return()
endif()

add_library(bkma_mpi INTERFACE)
add_library(bkma::mpi ALIAS bkma_mpi)
set_target_properties(bkma_mpi PROPERTIES EXPORT_NAME mpi)
target_link_libraries(bkma_mpi INTERFACE bkma_core MPI::MPI_CXX)
set(bkma_WITH_MPI ON CACHE INTERNAL "Whether there is a bkma::mpi")
bkma_report("MPI component" ON "MPI ${MPI_CXX_VERSION}")
