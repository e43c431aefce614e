// sweep: the largest value so far along each row, and then a moving average of that.
#include "check.hpp"

struct running_maximum {
  BKMA_FN double start() const { return -HUGE_VAL; }
  BKMA_FN double step(double& best, double x, bkma::index /*i*/) const {
    return best = std::fmax(best, x);
  }
  // Optional: lets the pieces of one line run in parallel.
  BKMA_FN double combine(double first, double second) const { return std::fmax(first, second); }
};

struct moving_average {
  bkma::fading fades{53};  // 0.5 to this power is lost in rounding
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& mean, double x, bkma::index /*i*/) const {
    return mean = (mean + x) / 2;
  }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> x(queue, {2, 4}, std::vector<double>{1, 3, 2, 5, -1, -4, 0, -2});

  bkma::sweep(queue, bkma::lines(x, 1), running_maximum{}, bkma::forward);

  bkma::sweep(queue, bkma::lines(x, 1), moving_average{}, bkma::forward);

  return check(queue, x.to_vector(), {0.5, 1.75, 2.375, 3.6875, -0.5, -0.75, -0.375, -0.1875});
}
