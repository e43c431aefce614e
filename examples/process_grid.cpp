// Steps along an axis that is split over the ranks. Start it with mpirun, or alone.
#include "check.hpp"

#include <bkma/mpi/split_array.hpp>
#include <bkma/split/ghost_cells.hpp>

namespace {

struct coordinate {
  static constexpr bkma::index reach = 0;
  BKMA_FN double operator()(auto /*old*/, bkma::index i) const { return static_cast<double>(i); }
};

int sum_a_difference() {
  const int ranks = bkma::mpi::place_in(MPI_COMM_WORLD).ranks;
  const auto difference = bkma::map_step(bkma::stencil(-1.0, 1.0, 0.0), bkma::nearest);

  const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  const bkma::mpi::process_grid grid(MPI_COMM_WORLD, {1, ranks});  // ranks along each axis
  const bkma::mpi::split_array<double> f(grid, queue, {2, 12});

  bkma::map(queue, bkma::lines(f, 1), coordinate{}, bkma::nearest);

  bkma::run(queue, bkma::lines(f, 1), difference, bkma::cumsum{});

  const bkma::mpi::block own = f.own_block(1);
  std::vector<double> expected;
  for (bkma::index k = 0; k < f.local().size(); ++k)
    expected.push_back(static_cast<double>(own.first + k % own.count));
  bkma::array<double> found(queue, f.local().shape());
  bkma::copy(queue, f.local(), found);
  return check(queue, found.to_vector(), expected);
}

int wrap_memory_with_ghost_cells() {
  const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  const auto difference = bkma::map_step(bkma::stencil(-1.0, 1.0, 0.0), bkma::nearest);
  bkma::array<double> mine(queue, {6}, std::vector<double>{1, 2, 4, 7, 11, 16});

  bkma::run(queue, bkma::with_ghost_cells(bkma::lines(mine, 0), 1), difference);

  const int ranks = bkma::mpi::place_in(MPI_COMM_WORLD).ranks;
  const int wraps = 0;
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &wraps, 0, &cartesian);

  const auto grid = bkma::mpi::process_grid::of_cartesian(cartesian);
  const bkma::view interior(mine.data() + 1, {4});  // without the ghost cell at each end
  bkma::run(queue, bkma::lines(bkma::mpi::split_view(grid, interior), 0), bkma::cumsum{});

  MPI_Comm_free(&cartesian);
  const double before = 10.0 * grid.coordinate(0);
  return check(queue, mine.to_vector(), {1, before + 1, before + 3, before + 6, before + 10, 16});
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = sum_a_difference() + wrap_memory_with_ghost_cells();
  MPI_Finalize();
  return status;
}
