// advection [POINTS]: shifts each line of a cube by its own distance, in place, along each axis. It
// does so by bkma, and by Kokkos's teams with a line in scratch, and compares and times the two.
#include <bkma/kokkos.hpp>

#include <algorithm>
#include <iostream>

using space_type = Kokkos::DefaultExecutionSpace;
using cube = Kokkos::View<double***>;
using shifts_of_lines = Kokkos::View<double**>;

template <class Body>
void for_each_point(const space_type& space, int n, const Body& body) {
  Kokkos::parallel_for(Kokkos::MDRangePolicy<Kokkos::Rank<3>>(space, {0, 0, 0}, {n, n, n}), body);
}

KOKKOS_INLINE_FUNCTION double& point_of(const cube& f, int axis, int a, int b, int i) {
  return axis == 0 ? f(i, a, b) : (axis == 1 ? f(a, i, b) : f(a, b, i));
}

/// Cubic Lagrange interpolation round a ring.
void advect_by_teams(const space_type& space, const cube& f, const shifts_of_lines& shifts,
                     int axis) {
  using policy = Kokkos::TeamPolicy<space_type>;
  using line = Kokkos::View<double*, space_type::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  const int n = f.extent_int(0);
  Kokkos::parallel_for(
      policy(space, n * n, Kokkos::AUTO).set_scratch_size(0, Kokkos::PerTeam(line::shmem_size(n))),
      KOKKOS_LAMBDA(const policy::member_type& team) {
        // Neighbouring teams take lines that are neighbours in memory.
        const bool first_is_near = std::is_same_v<cube::array_layout, Kokkos::LayoutLeft>;
        const int a = first_is_near ? team.league_rank() % n : team.league_rank() / n;
        const int b = first_is_near ? team.league_rank() / n : team.league_rank() % n;
        const line old(team.team_scratch(0), n);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n),
                             [&](int i) { old(i) = point_of(f, axis, a, b, i); });
        team.team_barrier();
        const double whole = std::floor(-shifts(a, b));
        const double t = -shifts(a, b) - whole;
        const double weights[] = {-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
                                  -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6};
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n), [&](int i) {
          double sum = 0;
          for (int k = 0; k < 4; ++k) {
            const int j = i + static_cast<int>(whole) + k - 1;
            sum += weights[k] * old(j < 0 ? j + n : (j >= n ? j - n : j));
          }
          point_of(f, axis, a, b, i) = sum;
        });
      });
}

bkma::plan plan_advection(const space_type& space, const cube& f, const shifts_of_lines& shifts,
                          int axis) {
  const bkma::queue queue = bkma::kokkos_queue(space);
  const bkma::lagrange_per_line<double, 3> cubic{bkma::lagrange_reach(3, 2.0)};
  return bkma::make_plan(queue, bkma::lines(f, axis),
                         bkma::map_step(cubic, bkma::periodic, bkma::per_line(shifts)));
}

double largest_difference(const space_type& space, const cube& one, const cube& other) {
  const int n = one.extent_int(0);
  double largest = 0;
  Kokkos::parallel_reduce(
      Kokkos::MDRangePolicy<Kokkos::Rank<3>>(space, {0, 0, 0}, {n, n, n}),
      KOKKOS_LAMBDA(int i, int j, int k, double& most) {
        const double difference = std::fabs(one(i, j, k) - other(i, j, k));
        if (!(difference <= most)) most = difference < 1 ? difference : 1;
      },
      Kokkos::Max<double>(largest));
  return largest;
}

template <class Work>
double median_seconds(const space_type& space, const Work& work) {
  std::vector<double> samples;
  for (int k = 0; k < 5; ++k) {
    space.fence();
    const Kokkos::Timer timer;
    work();
    space.fence();
    samples.push_back(timer.seconds());
  }
  std::ranges::sort(samples);
  return samples[2];
}

bool compare_on(const space_type& space, int n) {
  const cube ours("ours", n, n, n);
  const cube theirs("theirs", n, n, n);
  const shifts_of_lines shifts("shifts", n, n);
  bool agree = true;
  for (int axis = 0; axis < 3; ++axis) {
    const bkma::plan advect = plan_advection(space, ours, shifts, axis);
    // No fence stands between these: the space orders them.
    for_each_point(
        space, n, KOKKOS_LAMBDA(int i, int j, int k) {
          ours(i, j, k) = theirs(i, j, k) = std::sin(i + 2.1 * j + 0.3 * k * k);
          if (k == 0) shifts(i, j) = 2 * std::cos(1.7 * i + j);
        });
    advect.run();
    advect_by_teams(space, theirs, shifts, axis);
    agree = agree && largest_difference(space, ours, theirs) < 1e-13;

    const double by_bkma = median_seconds(space, [&] { advect.run(); });
    const double by_teams =
        median_seconds(space, [&] { advect_by_teams(space, theirs, shifts, axis); });
    const double copy = median_seconds(space, [&] { Kokkos::deep_copy(space, theirs, ours); });
    std::cout << advect.queue().name() << ", axis " << axis << ", share of a copy: bkma "
              << copy / by_bkma << ", teams " << copy / by_teams << '\n';
  }
  return agree;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int n = argc > 1 ? std::stoi(argv[1]) : 512;
  if (n < 4) {
    std::cerr << "A line needs 4 points at least.\n";
    return 2;
  }
#if KOKKOS_VERSION >= 30500
  // On a GPU this instance has a stream of its own.
  const space_type space = Kokkos::Experimental::partition_space(space_type(), 1)[0];
#else
  const space_type space;
#endif
  return compare_on(space, n) ? 0 : 1;
}
