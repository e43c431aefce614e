// Each form of operator that `sweep` takes.
#pragma once

#include "check.hpp"

namespace released {

struct running_maximum {
  BKMA_FN double start() const { return -HUGE_VAL; }
  BKMA_FN double step(double& best, double x, bkma::index /*i*/) const {
    return best = std::fmax(best, x);
  }
  BKMA_FN double combine(double first, double second) const { return std::fmax(first, second); }
};

/// Moves a line on by one point. The line's number enters, and its last value leaves.
struct delay {
  BKMA_FN double start(bkma::line_info line) const { return static_cast<double>(line.number()); }
  BKMA_FN double step(double& held, double x, bkma::index /*i*/) const {
    const double before = held;
    held = x;
    return before;
  }
  BKMA_FN void finish(double held, double& last) const { last = held; }
};

/// y[i] = a y[i - 1] + x[i] around a ring, with an `a` for each line.
struct decay_on_ring {
  struct piece {
    double scale;
    double shift;
  };

  struct on_line {
    double a;
    BKMA_FN double start() const { return 0; }
    BKMA_FN double step(double& y, double x, bkma::index /*i*/) const { return y = a * y + x; }
    BKMA_FN piece summarise(double x, bkma::index /*i*/) const { return {a, x}; }
    BKMA_FN void extend(piece& so_far, double x, bkma::index /*i*/) const {
      so_far = {a * so_far.scale, a * so_far.shift + x};
    }
    BKMA_FN piece combine(piece first, piece second) const {
      return {first.scale * second.scale, advance(first.shift, second)};
    }
    BKMA_FN double advance(double y, piece over) const { return over.scale * y + over.shift; }
    BKMA_FN double close(piece whole) const { return whole.shift / (1 - whole.scale); }
  };

  BKMA_FN on_line prepare(bkma::line_info /*line*/, double a) const { return {a}; }

  bkma::index table_bytes = 16;
};

inline void check_sweeps(const bkma::queue& queue) {
  const values rows{3, 1, 4, 2, -5, -9, -2, -6};
  bkma::array<double> x(queue, {2, 4}, rows);
  bkma::sweep(queue, bkma::lines(x, 1), running_maximum{}, bkma::backward);
  CHECK(holds(x, {4, 4, 4, 2, -2, -2, -2, -6}));

  x.copy_from(rows);
  bkma::array<double> last(queue, {2});
  bkma::sweep(queue, bkma::lines(x, 1), delay{}, bkma::forward, bkma::line_output(last));
  CHECK(holds(x, {0, 3, 1, 4, 1, -5, -9, -2}));
  CHECK(holds(last, {2, -6}));

  x.copy_from(values{15, 0, 0, 0, 0, 0, 15, 0});
  const bkma::array<double> factors(queue, {2, 1}, values{0.5, -0.5});
  bkma::sweep(queue, bkma::lines(x, 1), decay_on_ring{}, bkma::forward, bkma::per_line(factors));
  CHECK(holds(x, {16, 8, 4, 2, 4, -2, 16, -8}));
}

inline void check_recurrence(const bkma::queue& queue) {
  // Long enough to be cut into pieces.
  values x(5000);
  values a(x.size());
  values expected(x.size());
  double y = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = static_cast<double>(i % 7);
    a[i] = 0.999 - 0.001 * static_cast<double>(i % 3);
    expected[i] = y = a[i] * y + x[i];
  }
  bkma::array<double> f = array_of(queue, x);
  const bkma::array<double> factors = array_of(queue, a);
  const auto decay = BKMA_LAMBDA(double value, bkma::index /*i*/, double factor) {
    return bkma::affine{factor, value};
  };
  bkma::sweep(queue, bkma::lines(f, 0), bkma::recurrence<double>(decay), bkma::forward,
              bkma::per_point(factors));
  CHECK(holds(f, expected, 1e-10));
}

}  // namespace released
