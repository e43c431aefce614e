// Switching the axis that is split, and memory with ghost cells. Start it with mpirun, or alone.
#include "check.hpp"

#include <bkma/mpi/distributed_array.hpp>
#include <bkma/mpi/split_array.hpp>
#include <bkma/split/ghost_cells.hpp>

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

int difference_with_ghost_cells() {
  const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  const int ranks = bkma::mpi::place_in(MPI_COMM_WORLD).ranks;
  const int wraps = 0;
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &wraps, 0, &cartesian);
  bkma::array<double> mine(queue, {6}, std::vector<double>{1, 2, 4, 7, 11, 16});

  const auto difference = bkma::map_step(bkma::stencil(-1.0, 1.0, 0.0), bkma::periodic);

  bkma::run(queue, bkma::with_ghost_cells(bkma::lines(mine, 0), 1), difference);

  const auto grid = bkma::mpi::process_grid::of_cartesian(cartesian);
  const bkma::view interior(mine.data() + 1, {4});  // without the ghost cell at each end
  bkma::run(queue, bkma::lines(bkma::mpi::split_view(grid, interior), 0), difference);

  MPI_Comm_free(&cartesian);
  return check(queue, mine.to_vector(), {1, -3, 1, 1, 1, 16});
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = sum_along_both_axes() + difference_with_ghost_cells();
  MPI_Finalize();
  return status;
}
