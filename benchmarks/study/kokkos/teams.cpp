// teams SHAPE...: the study's advection in Kokkos, with a team for each line and the line in its
// scratch. For each shape, such as 8x1024x16, it prints "shape,GB/s,a copy's GB/s".
#include <Kokkos_Core.hpp>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <vector>

using space = Kokkos::DefaultExecutionSpace;
using policy = Kokkos::TeamPolicy<space>;
using values = Kokkos::View<double*>;

/// Lines run along the middle axis.
struct shape {
  KOKKOS_FUNCTION std::int64_t start_of(int line) const {
    return std::int64_t{line / columns} * length * columns + line % columns;
  }

  int slabs = 1;
  int length = 1;
  int columns = 1;
};

/// Degree-5 Lagrange interpolation round a ring.
struct stencil {
  KOKKOS_FUNCTION stencil(double shift, int points) : length(points) {
    const double whole = std::floor(-shift);
    const double t = -shift - whole;
    offset = ((static_cast<int>(whole) - 2) % length + length) % length;
    for (int k = 0; k < 6; ++k) {
      double above = 1;
      double below = 1;
      for (int other = 0; other < 6; ++other) {
        above *= other == k ? 1 : t - (other - 2);
        below *= other == k ? 1 : k - other;
      }
      weights[k] = above * (1 / below);
    }
  }

  template <class Old>
  KOKKOS_FUNCTION double operator()(const Old& old, int i) const {
    int at = i + offset < length ? i + offset : i + offset - length;
    double sum = 0;
    for (const double weight : weights) {
      sum += weight * old(at);
      if (++at == length) at = 0;
    }
    return sum;
  }

  int length;
  int offset;
  double weights[6];
};

/// A line that is too long for the first level of scratch goes to the second.
void advect(const shape& sizes, const values& f, const values& shifts, int team_size) {
  using line_copy = Kokkos::View<double*, space::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  const std::size_t bytes = line_copy::shmem_size(sizes.length);
  const int level = bytes <= static_cast<std::size_t>(policy::scratch_size_max(0)) ? 0 : 1;
  Kokkos::parallel_for(
      policy(sizes.slabs * sizes.columns, team_size)
          .set_scratch_size(level, Kokkos::PerTeam(bytes)),
      KOKKOS_LAMBDA(const policy::member_type& team) {
        double* line = &f(sizes.start_of(team.league_rank()));
        const line_copy old(team.team_scratch(level), sizes.length);
        const auto points = Kokkos::TeamThreadRange(team, sizes.length);
        Kokkos::parallel_for(points,
                             [&](int i) { old(i) = line[std::int64_t{i} * sizes.columns]; });
        team.team_barrier();
        const stencil shifted(shifts(team.league_rank()), sizes.length);
        Kokkos::parallel_for(
            points, [&](int i) { line[std::int64_t{i} * sizes.columns] = shifted(old, i); });
      });
}

int wrong_points(const shape& sizes, const values& old, const values& f, const values& shifts) {
  int wrong = 0;
  Kokkos::parallel_reduce(
      f.size(),
      KOKKOS_LAMBDA(std::int64_t k, int& count) {
        const auto row = static_cast<int>(k / sizes.columns);
        const int line = row / sizes.length * sizes.columns + static_cast<int>(k % sizes.columns);
        const auto old_at = [&](int i) {
          return old(sizes.start_of(line) + std::int64_t{i} * sizes.columns);
        };
        count += std::fabs(f(k) - stencil(shifts(line), sizes.length)(old_at, row % sizes.length)) <
                         1e-13
                     ? 0
                     : 1;
      },
      wrong);
  return wrong;
}

template <class Work>
double median_seconds(const Work& work) {
  std::vector<double> samples;
  for (int k = 0; k < 5; ++k) {
    Kokkos::fence();
    const Kokkos::Timer timer;
    work();
    Kokkos::fence();
    samples.push_back(timer.seconds());
  }
  std::ranges::sort(samples);
  return samples[2];
}

/// Takes the best of a few team sizes. False if a result is wrong.
bool measure(const char* name) {
  shape sizes;
  char times = 0;
  std::istringstream(name) >> sizes.slabs >> times >> sizes.length >> times >> sizes.columns;
  const values shifts("shifts", static_cast<std::size_t>(sizes.slabs) * sizes.columns);
  const values old("old", shifts.size() * sizes.length);
  const values f("f", old.size());
  Kokkos::parallel_for(
      old.size(), KOKKOS_LAMBDA(std::int64_t k) {
        old(k) = std::sin(static_cast<double>(k));
        if (k < static_cast<std::int64_t>(shifts.size())) shifts(k) = 4 * old(k);
      });
  const double gigabytes = 2e-9 * static_cast<double>(f.size() * sizeof(double));
  const double copy = gigabytes / median_seconds([&] { Kokkos::deep_copy(f, old); });
  const bool on_host = Kokkos::SpaceAccessibility<space, Kokkos::HostSpace>::accessible;
  double best = 0;
  for (const int team_size : on_host ? std::vector{1} : std::vector{32, 128, 512}) {
    Kokkos::deep_copy(f, old);
    advect(sizes, f, shifts, team_size);
    if (wrong_points(sizes, old, f, shifts) > 0) return false;
    best = std::max(best, gigabytes / median_seconds([&] { advect(sizes, f, shifts, team_size); }));
  }
  std::cout << name << ',' << best << ',' << copy << '\n';
  return true;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (std::all_of(argv + 1, argv + argc, measure)) return 0;
  std::cerr << "A result is wrong.\n";
  return 1;
}
