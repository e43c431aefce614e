// A built-in operator, on the best device that the library has, from a file that g++ compiles.
#include "check.hpp"

int main() {
  const bkma::queue queue = bkma::library_queue();
  bkma::array<double> f(queue, {2, 4}, std::vector<double>{1, 2, 3, 4, 1, 2, 3, 4});
  const bkma::array<double> shifts(queue, {2}, std::vector<double>{1, -2});
  bkma::run(
      queue, bkma::lines(f, 1),
      bkma::lagrange_shift(bkma::per_line(shifts), bkma::periodic, {.degree = 5, .max_shift = 2}));

  return check(queue, f.to_vector(), {4, 1, 2, 3, 3, 4, 1, 2});
}
