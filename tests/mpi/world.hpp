// Every rank runs every test.
#pragma once

#include <bkma/mpi/communicator.hpp>

const bkma::queue& own_queue();

inline bkma::mpi::place world() { return bkma::mpi::place_in(MPI_COMM_WORLD); }
