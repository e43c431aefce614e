// Textbook formulas in extended precision, which share no code with the library.
#pragma once

#include "random_case.hpp"

using reference_line = std::function<long double(bkma::index)>;

/// Windows with no reach cannot follow a line that turns round.
template <class T>
bkma::boundary<T> random_boundary(generator& random, bool may_turn = false) {
  const bkma::index which = between(random, 0, may_turn ? 5 : 3);
  if (which > 3) return which == 4 ? bkma::reflect : bkma::mirror;
  if (which == 0) return bkma::constant(uniform(random, 2, 3));
  return which == 1 ? bkma::nearest : bkma::periodic;
}

template <class T>
reference_line extended(const reference_line& inside, bkma::index n,
                        const bkma::boundary<T>& outside) {
  return [=](bkma::index i) -> long double {
    if (outside.mode == bkma::periodic) return inside((i % n + n) % n);
    if (outside.mode == bkma::nearest) return inside(std::clamp<bkma::index>(i, 0, n - 1));
    if (outside.mode == bkma::boundary_mode::constant)
      return i >= 0 && i < n ? inside(i) : outside.value;
    const bkma::index twice = outside.mode == bkma::reflect || n == 1 ? 1 : 0;
    while (i < 0 || i >= n) i = i < 0 ? -i - twice : 2 * n - 2 + twice - i;
    return inside(i);
  };
}

template <class T>
reference_line old_line(const guarded_lines<T>& data, bkma::index line, bkma::index n,
                        const bkma::boundary<T>& outside) {
  return extended([&data, line](bkma::index i) { return data.old(line, i); }, n, outside);
}

inline long double lagrange_reference(const reference_line& old, bkma::index i, long double shift,
                                      int degree) {
  if (!std::isfinite(shift)) return NAN;
  const long double whole = std::floor(-shift);
  long double sum = 0;
  for (int node = -degree / 2; node <= degree / 2 + 1; ++node) {
    long double term = old(i + static_cast<bkma::index>(whole) + node);
    for (int other = -degree / 2; other <= degree / 2 + 1; ++other) {
      if (other != node) term *= (-shift - whole - other) / (node - other);
    }
    sum += term;
  }
  return sum;
}

/// Checks a Lagrange step against the formula. `step_for(shifts, boundary, max_shift)` makes it.
template <class T, class StepFor>
void check_lagrange(const bkma::queue& on, random_case& given, int degree, bool per_point,
                    const StepFor& step_for) {
  const bkma::index n = given.length();
  const bool bounded =
      given.options.schedule == bkma::schedule::streamed || between(given.random, 0, 1) == 0;
  const double most = bounded ? uniform(given.random, 0, 9) : 3.0 * static_cast<double>(n);
  const auto outside = random_boundary<T>(given.random);
  guarded_lines<T> data(on, given);
  guarded_array<T> shifts(
      on, given.random, per_point ? given.shape : given.with_length(1), given.axis, [&] {
        const bkma::index odd = between(given.random, 0, 60);
        return odd == 0 ? NAN : (odd == 1 ? -INFINITY : uniform(given.random, -most, most));
      });
  bkma::make_plan(on, data.lines(), given.options,
                  step_for(shifts.view(), outside, bounded ? most : INFINITY))
      .run();
  for (bkma::index line = 0; line < given.lines(); ++line) {
    const reference_line old = old_line(data, line, n, outside);
    for (bkma::index i = 0; i < n; ++i) {
      data.expect(
          line, i,
          static_cast<T>(lagrange_reference(old, i, shifts.old(line, per_point ? i : 0), degree)));
    }
  }
  data.check(64 * std::numeric_limits<T>::epsilon());
}
