// All that defines a run. Times are in inverse plasma frequencies, and lengths in Debye lengths.
#pragma once

#include <bkma/core/dims.hpp>

#include <array>
#include <complex>
#include <numbers>
#include <vector>

namespace vlasov {

using bkma::index;

/// A Maxwellian that drifts along x.
struct population {
  double density = 1;
  double speed = 0;
  double temperature = 1;
};

/// Evenly spaced points. In 1D1V, y and vy are one point of width 1, at 0.
struct axis {
  double at(index i) const { return first + static_cast<double>(i) * spacing; }
  double length() const { return static_cast<double>(points) * spacing; }

  index points = 1;
  double first = 0;
  double spacing = 1;
};

struct time_window {
  double from = 0;
  double to = 0;
};

struct plasma_case {
  index positions() const { return x.points * y.points; }
  index velocities() const { return vx.points * vy.points; }
  double time_at(index step) const { return static_cast<double>(step) * dt; }

  bkma::dims grid() const {
    if (dims == 1) return {x.points, vx.points};
    return {x.points, y.points, vx.points, vy.points};
  }

  int dims = 1;
  double k = 0;
  /// Wavelengths in the box, along x.
  index mode = 1;
  double amplitude = 0;
  std::vector<population> populations;
  axis x;
  axis y;
  axis vx;
  axis vy;
  double dt = 0;
  index steps = 0;
  bool splines = true;
  int degree = 3;
  time_window fit_window;
  index snapshot_every = 0;
  index checkpoint_every = 0;

  /// The frequency, plus i times the rate, of the wave that linear theory says will dominate.
  std::complex<double> theory;
  /// A case file that gives this case again, with a line for each key.
  std::string text;
};

}  // namespace vlasov
