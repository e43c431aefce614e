// Running sums along both axes of an array that the ranks share. Start it with mpirun, or alone.
#include "check.hpp"

#include <bkma/mpi/distributed_array.hpp>

namespace {

int sum_along_both_axes() {
  const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  bkma::mpi::distributed_array<double> f(MPI_COMM_WORLD, queue,
                                         {.shape = {5, 3}, .split_axis = 0, .other_axis = 1});

  const bkma::array<double> one(queue, {1}, std::vector{1.0});
  bkma::copy(queue, bkma::view(one.data(), f.local().shape(), {0, 0}), f.local());

  for (const int axis : {1, 0}) {
    f.make_local(axis);  // an all-to-all, if this axis is the split one
    bkma::run(queue, bkma::lines(f.local(), axis), bkma::cumsum{});
  }

  const bkma::mpi::block columns = f.own_block(1);
  std::vector<double> expected;
  for (bkma::index i = 0; i < 5; ++i) {
    for (bkma::index j = columns.first; j < columns.first + columns.count; ++j)
      expected.push_back(static_cast<double>((i + 1) * (j + 1)));
  }
  bkma::array<double> dense(queue, f.local().shape());
  bkma::copy(queue, f.local(), dense);
  return check(queue, dense.to_vector(), expected);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = sum_along_both_axes();
  MPI_Finalize();
  return status;
}
