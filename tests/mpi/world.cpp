#include "world.hpp"

#include <gtest/gtest.h>

const bkma::queue& own_queue() {
  static const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  return queue;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
