// Operators that the tests of several patterns share.
#pragma once

#include "../support/references.hpp"

#include <algorithm>
#include <numeric>

namespace shared_operators {

using bkma::index;

/// h = a h + x, with no way to combine pieces.
struct serial_recurrence {
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& h, double x, index /*i*/, double a) const { return h = a * h + x; }
  BKMA_FN void finish(double h, double& last) const { last = h; }
};

/// The same in pieces, which do not commute.
struct recurrence : serial_recurrence {
  struct affine {
    double scale;
    double shift;
  };
  BKMA_FN affine summarise(double x, index /*i*/, double a) const { return {a, x}; }
  BKMA_FN double advance(double h, affine f) const { return f.scale * h + f.shift; }
  BKMA_FN affine combine(affine first, affine second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }
};

template <class T>
struct running_sum {
  BKMA_FN T start() const { return 0; }
  BKMA_FN T step(T& sum, T x, index /*i*/) const { return sum += x; }
  BKMA_FN T combine(T first, T second) const { return first + second; }
};

/// A line's sum, and where its largest value first occurs. Its pieces do not commute.
struct sum_and_peak {
  struct found {
    double sum;
    double peak;
    index place;
  };

  BKMA_FN found start() const { return {0, -HUGE_VAL, -1}; }
  BKMA_FN void step(found& so_far, double x, index i) const { so_far = combine(so_far, {x, x, i}); }
  BKMA_FN found combine(const found& first, const found& second) const {
    const found& higher = second.peak > first.peak ? second : first;
    return {first.sum + second.sum, higher.peak, higher.place};
  }
  BKMA_FN void finish(const found& all, double& sum, int& place) const {
    sum = all.sum;
    place = static_cast<int>(all.place);
  }
};

struct difference {
  static constexpr index reach = 2;
  BKMA_FN double operator()(auto old, index i) const { return old[i + 2] - old[i - 1] / 2; }
};

inline std::vector<long double> differences(const std::vector<long double>& line,
                                            const bkma::boundary<double>& outside) {
  const reference_line old = extended([&](index i) { return line[static_cast<std::size_t>(i)]; },
                                      std::ssize(line), outside);
  std::vector<long double> result;
  for (index i = 0; i < std::ssize(line); ++i) result.push_back(old(i + 2) - old(i - 1) / 2);
  return result;
}

/// One step of a wave: it changes `velocity`, and returns the new position.
struct leapfrog {
  static constexpr index reach = 1;
  BKMA_FN double operator()(auto old, index i, bkma::line<double> force, double& velocity) const {
    velocity += old[i - 1] - old[i + 1] / 2 + force[i - 3] - force[i + 1] / 4;
    return old[i] + velocity;
  }
};

/// The arrays that go with `leapfrog`.
struct wave_operands {
  wave_operands(const bkma::queue& on, random_case& given)
      : outside(random_boundary<double>(given.random, true)),
        force_outside(random_boundary<double>(given.random, true)),
        force(on, given.random, given.shape, given.axis),
        velocity(on, given.random, given.shape, given.axis) {}

  auto step() {
    return bkma::map_step(leapfrog{}, outside, bkma::neighbours(force.view(), force_outside),
                          bkma::point_update(velocity.view()));
  }

  /// After one step on `data`.
  void check(const random_case& given, guarded_lines<double>& data) {
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      const reference_line push =
          extended([&](index i) { return force.old(line, i); }, given.length(), force_outside);
      for (index i = 0; i < given.length(); ++i) {
        const long double speed =
            velocity.old(line, i) + old(i - 1) - old(i + 1) / 2 + push(i - 3) - push(i + 1) / 4;
        velocity.expect(line, i, static_cast<double>(speed));
        data.expect(line, i, static_cast<double>(old(i) + speed));
      }
    }
    data.check(1e-14);
    velocity.check(1e-14);
    force.check();
  }

  bkma::boundary<double> outside;
  bkma::boundary<double> force_outside;
  guarded_array<double> force;
  guarded_array<double> velocity;
};

/// The old values of one line of a `guarded_array` or of `guarded_lines`.
template <class Array>
std::vector<long double> values_of(const Array& array, index line, index length) {
  std::vector<long double> values;
  for (index i = 0; i < length; ++i) values.push_back(static_cast<double>(array.old(line, i)));
  return values;
}

}  // namespace shared_operators
