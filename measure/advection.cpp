#include "advection.hpp"

#include "timing.hpp"

#include <bkma/bkma.hpp>

#include <chrono>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace bkma::bench {
namespace {

/// The initial wave, moved along one line by `cells`.
struct moved_wave {
  BKMA_FN double operator()(index i) const {
    const double foot = static_cast<double>(i) - cells;
    return std::sin(4 * std::numbers::pi *
                    (x_min + dx * (foot - points * std::floor(foot / points))));
  }

  double x_min;
  double dx;
  double points;
  double cells;
};

struct set_to_wave {
  static constexpr index reach = 0;
  moved_wave wave;
  BKMA_FN double operator()(auto /*old*/, index i) const { return wave(i); }
};

/// Adds up each line's distance from the wave moved by `steps` shifts, and leaves the line as it
/// is.
struct sum_errors {
  struct on_line {
    BKMA_FN double start() const { return 0; }
    BKMA_FN double step(double& sum, double f, index i) const {
      sum += std::fabs(f - exact(i));
      return f;
    }
    BKMA_FN double combine(double first, double second) const { return first + second; }
    BKMA_FN void finish(double sum, double& result) const { result = sum; }
    moved_wave exact;
  };

  BKMA_FN on_line prepare(line_info /*line*/, double shift) const {
    return {{wave.x_min, wave.dx, wave.points, steps * shift}};
  }

  moved_wave wave;
  double steps;
};

/// An array too large to have a twin is timed by copying one of its halves onto the other.
double time_copy(const queue& on, array<double>& f) {
  const index bytes = f.size() * index{sizeof(double)};
  if (bytes > on.limits().memory_bytes / 4) {
    return 2 * median_seconds(
                   on, [&] { plain_copy(on, f.data() + f.size() / 2, f.data(), bytes / 16 * 8); });
  }
  array<double> twin(on, f.shape());
  return median_seconds(on, [&] { plain_copy(on, twin.data(), f.data(), bytes); });
}

}  // namespace

advection_result solve_advection(const queue& on, const advection_problem& problem) {
  array<double> f(on, problem.shape);
  const index n0 = problem.shape[0];
  const auto points = static_cast<double>(problem.shape[1]);
  const moved_wave wave{problem.x_min, (problem.x_max - problem.x_min) / points, points, 0};

  std::vector<double> cells_a_step;
  double max_shift = 0;
  for (index i0 = 0; i0 < n0; ++i0) {
    const double v = problem.v_min + static_cast<double>(i0) * (problem.v_max - problem.v_min) /
                                         static_cast<double>(n0);
    cells_a_step.push_back(v * problem.dt / wave.dx);
    if (!std::isfinite(cells_a_step.back() * wave.dx))
      throw std::runtime_error("the shift v dt / dx overflows; check dt and the ranges of x and v");
    max_shift = std::max(max_shift, std::abs(cells_a_step.back()));
  }
  const array<double> shifts(on, {n0, 1, 1}, cells_a_step);
  const plan advance =
      make_plan(on, lines(f, 1), shift{shifts, interpolation::lagrange, 5, periodic, max_shift});

  map(on, lines(f, 1), set_to_wave{wave}, periodic);
  on.wait();
  const auto start = std::chrono::steady_clock::now();
  for (index step = 0; step < problem.steps; ++step) advance.run();
  on.wait();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const auto steps = static_cast<double>(problem.steps);
  array<double> errors(on, {n0, problem.shape[2]});
  sweep(on, lines(f, 1), sum_errors{wave, steps}, forward, per_line(shifts), line_output(errors));
  const std::vector<double> sums = errors.to_vector();
  return {std::reduce(sums.begin(), sums.end()) / static_cast<double>(f.size()),
          elapsed.count() / steps, time_copy(on, f), advance.summary()};
}

}  // namespace bkma::bench
