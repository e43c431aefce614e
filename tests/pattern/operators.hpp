// Operators that the sweep and composition tests share.
#pragma once

#include "../support/references.hpp"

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

}  // namespace shared_operators
