// Running sums along an axis that is split over the ranks. Start it with mpirun, or alone.
#include <bkma/bkma.hpp>
#include <bkma/mpi/split_array.hpp>

#include <iostream>

struct odd_numbers {
  static constexpr bkma::index reach = 0;
  BKMA_FN double operator()(auto /*old*/, bkma::index i) const {
    return static_cast<double>(2 * i + 1);  // i counts along the whole line
  }
};

bool sums_are_squares() {
  const auto place = bkma::mpi::place_in(MPI_COMM_WORLD);
  const bkma::queue queue = bkma::mpi::queue_for_rank(MPI_COMM_WORLD);
  const bkma::mpi::process_grid grid(MPI_COMM_WORLD, {1, place.ranks});  // ranks along each axis
  const bkma::mpi::split_array<double> f(grid, queue, {2, 12});          // the whole shape

  bkma::map(queue, bkma::lines(f, 1), odd_numbers{}, bkma::nearest);
  bkma::run(queue, bkma::lines(f, 1), bkma::cumsum{});

  bkma::array<double> mine(queue, f.local().shape());
  bkma::copy(queue, f.local(), mine);
  const bkma::mpi::block own = f.own_block(1);
  bool right = true;
  for (bkma::index k = 0; const double sum : mine.to_vector()) {
    const bkma::index terms = own.first + k++ % own.count + 1;
    right = right && sum == static_cast<double>(terms * terms);
  }
  std::cout << "rank " << place.rank << " has " << own.count << " points of each line, which are "
            << (right ? "right\n" : "wrong\n");
  return right;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const bool right = sums_are_squares();  // bkma's objects end before MPI does
  MPI_Finalize();
  return right ? 0 : 1;
}
