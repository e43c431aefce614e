// All that defines a run. Times are in inverse plasma frequencies, and lengths in Debye lengths.
#pragma once

#include <bkma/core/dims.hpp>

#include <array>
#include <complex>
#include <numbers>
#include <string>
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

/// Masses and charges are in those of an electron, whose own charge is -1.
struct species {
  index velocities() const { return vx.points * vy.points; }
  /// The square of a population's thermal speed.
  double variance_of(const population& each) const { return each.temperature / mass; }

  double density() const {
    double sum = 0;
    for (const population& each : populations) sum += each.density;
    return sum;
  }

  /// Empty for the electrons.
  std::string name;
  double mass = 1;
  double charge = -1;
  /// Of the density's perturbation.
  double amplitude = 0;
  std::vector<population> populations;
  /// Collisions relax it at this rate, to a Maxwellian at rest with that temperature.
  double collision_rate = 0;
  double collision_temperature = 0;
  /// The edges of vx and, in 2D2V, of vy.
  std::vector<double> v_max;
  axis vx;
  axis vy;
};

inline constexpr std::size_t most_species = 8;

/// A term of the external field: amplitude cos(k . x - frequency t + phase). Its pairs are along x
/// and y, and `mode` counts wavelengths in the box.
struct external_wave {
  std::array<double, 2> amplitude{};
  std::array<index, 2> mode{};
  double frequency = 0;
  double phase = 0;
  /// It rises smoothly over this time from 0, and falls over as long before `until`.
  double ramp = 0;
  double until = 0;
};

inline constexpr std::size_t most_external_waves = 16;

struct time_window {
  double from = 0;
  double to = 0;
};

struct plasma_case {
  index positions() const { return x.points * y.points; }
  const species& electrons() const { return plasma.front(); }
  double time_at(index step) const { return static_cast<double>(step) * dt; }

  /// In 1D1V too, this has four axes.
  bkma::dims shape_of(const species& kind) const {
    return {x.points, y.points, kind.vx.points, kind.vy.points};
  }

  /// One number for each of those four axes, as users see them: without y and vy in 1D1V.
  bkma::dims shown(const bkma::dims& four) const {
    return dims == 1 ? bkma::dims{four[0], four[2]} : four;
  }

  bkma::dims grid() const { return shown(shape_of(electrons())); }

  /// Of all species.
  index points() const {
    index sum = 0;
    for (const species& each : plasma) sum += positions() * each.velocities();
    return sum;
  }

  /// Whether `theory` describes this case. Otherwise it has only set the defaults.
  bool has_theory() const {
    bool collides = false;
    for (const species& each : plasma) collides = collides || each.collision_rate > 0;
    return !collides && magnetic_field == 0 && external_field.empty() && initial_file.empty();
  }

  int dims = 1;
  double k = 0;
  /// Wavelengths in the box, along x.
  index mode = 1;
  /// The electrons come first.
  std::vector<species> plasma;
  /// Along z, as the electrons' cyclotron frequency.
  double magnetic_field = 0;
  std::vector<external_wave> external_field;
  /// Empty if the populations give the first distribution.
  std::string initial_file;
  axis x;
  axis y;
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
