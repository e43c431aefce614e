// Built-in operators, on the best device that the library has, from a file that g++ compiles.
#include "check.hpp"

int main() {
  const bkma::queue queue = bkma::library_queue();
  bkma::array<double> f(queue, {2, 4}, std::vector<double>{1, 2, 3, 4, 1, 2, 3, 4});
  const bkma::array<double> shifts(queue, {2, 1}, std::vector<double>{1, -2});
  bkma::run(queue, bkma::lines(f, 1), bkma::shift{.by = shifts, .degree = 5});
  bkma::run(queue, bkma::lines(f, 1),
            bkma::correlate1d{.weights = {1, 0, -1}, .outside = bkma::nearest});
  bkma::run(queue, bkma::lines(f, 0), bkma::cumsum{});

  return check(queue, f.to_vector(), {3, 2, -2, -1, 2, 4, 0, -2});
}
