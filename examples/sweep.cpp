// sweep: the largest value so far along each row.
#include "check.hpp"

struct running_maximum {
  BKMA_FN double start() const { return -HUGE_VAL; }
  BKMA_FN double step(double& best, double x, bkma::index /*i*/) const {
    return best = std::fmax(best, x);
  }
  // Optional: lets the pieces of one line run in parallel.
  BKMA_FN double combine(double first, double second) const { return std::fmax(first, second); }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> x(queue, {2, 4}, std::vector<double>{1, 3, 2, 5, -1, -4, 0, -2});

  bkma::sweep(queue, bkma::lines(x, 1), running_maximum{}, bkma::forward);

  return check(queue, x.to_vector(), {1, 3, 3, 5, -1, -1, 0, 0});
}
