// sweep: the largest value so far along each row.
#include <bkma/bkma.hpp>

#include <cmath>
#include <iostream>
#include <vector>

struct running_maximum {
  BKMA_FN double start() const { return -HUGE_VAL; }
  BKMA_FN double step(double& best, double x, bkma::index /*i*/) const {
    best = std::fmax(best, x);
    return best;
  }
  // Optional: lets the pieces of one line run in parallel.
  BKMA_FN double combine(double first, double second) const { return std::fmax(first, second); }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> x(queue, {2, 4}, std::vector<double>{1, 3, 2, 5, -1, -4, 0, -2});

  bkma::sweep(queue, bkma::lines(x, 1), running_maximum{}, bkma::forward);

  const std::vector<double> result = x.to_vector();
  for (const double value : result) std::cout << value << ' ';
  std::cout << "on " << queue.name() << '\n';
  return result == std::vector<double>{1, 3, 3, 5, -1, -1, 0, 0} ? 0 : 1;
}
