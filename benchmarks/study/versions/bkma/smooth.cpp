#include "../tasks.hpp"

void smooth(const bkma::queue& queue, bkma::view<double> f) {
  bkma::map(queue, bkma::lines(f, 1), bkma::stencil(0.25, 0.5, 0.25), bkma::periodic);
}
