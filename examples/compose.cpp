// Two sweeps in one trip through memory, planned once and run twice: solves A A x = b in each
// column.
#include "check.hpp"
#include "tridiagonal.hpp"

int main() {
  const bkma::queue queue;
  bkma::array<double> x(queue, {3, 2}, std::vector<double>{10, 5, 14, 4, 10, 1});
  const bkma::array<double> pivots(queue, {3}, inverse_pivots(1, 2, 1, 3));

  const bkma::plan solve = bkma::make_plan(queue, bkma::lines(x, 0), eliminate(1, pivots.data()),
                                           substitute(1, pivots.data()));
  std::cout << to_string(solve.summary());
  solve.run();
  solve.run();

  return check(queue, x.to_vector(), {1, 1, 1, 0, 1, 0});
}
