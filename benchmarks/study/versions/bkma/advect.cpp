#include "../tasks.hpp"

void advect(const bkma::queue& queue, bkma::view<double> f, bkma::view<const double> shifts) {
  const auto interpolate = bkma::filter<6>(BKMA_LAMBDA(double shift) {
    bkma::taps<double, 6> taps;
    taps.offset = lagrange_weights(shift, taps.weights);
    return taps;
  });
  bkma::map(queue, bkma::lines(f, 1), interpolate, bkma::periodic, bkma::per_line(shifts));
}
