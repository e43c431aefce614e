#include "../tasks.hpp"

void solve(const bkma::queue& queue, bkma::view<double> f, const double* pivots) {
  bkma::run(queue, bkma::lines(f, 1),
            bkma::sweep_step(bkma::recurrence<double>(BKMA_LAMBDA(double x, bkma::index i) {
                               return bkma::affine{-lower * pivots[i], x * pivots[i]};
                             }),
                             bkma::forward),
            bkma::sweep_step(bkma::recurrence<double>(BKMA_LAMBDA(double x, bkma::index i) {
                               return bkma::affine{-upper * pivots[i], x};
                             }),
                             bkma::backward));
}
