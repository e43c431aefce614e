// The common linear operators need no struct: a stencil, a filter for each line, and a recurrence.
#include "check.hpp"

int main() {
  const bkma::queue queue;
  bkma::array<double> f(queue, {1, 4}, std::vector<double>{8, 0, 0, 0});
  const bkma::array<double> shifts(queue, {1}, std::vector<double>{0.5});

  bkma::map(queue, bkma::lines(f, 1), bkma::stencil(0.25, 0.5, 0.25), bkma::periodic);

  const auto nudge = BKMA_LAMBDA(double s) { return bkma::taps<double, 2>{-1, {s, 1 - s}}; };
  bkma::map(queue, bkma::lines(f, 1), bkma::filter<2>(nudge), bkma::periodic,
            bkma::per_line(shifts));

  const auto decay = BKMA_LAMBDA(double x, bkma::index /*i*/) { return bkma::affine{0.5, x}; };
  bkma::sweep(queue, bkma::lines(f, 1), bkma::recurrence<double>(decay), bkma::forward);

  return check(queue, f.to_vector(), {3, 4.5, 3.25, 2.625});
}
