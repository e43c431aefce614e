#include "operators.hpp"

#include <bkma/split/ghost_cells.hpp>

BKMA_DEVICE_SUITE(ghost_cells_test);

namespace ghost_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;

TEST_P(ghost_cells_test, a_map_reads_the_ghost_cells_and_keeps_them) {
  generator random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int number = 0; number < 12; ++number) {
    const auto axis = static_cast<int>(between(random, 0, 2));
    const index ghosts = between(random, 2, 4);
    random_case given{random, {between(random, 1, 4), between(random, 1, 4), 3}, axis};
    given.shape[axis] = 2 * ghosts + between(random, 0, number % 2 == 0 ? 9 : 200);
    guarded_array<double> f(queue(), random, given.shape, axis);
    bkma::map(queue(), bkma::with_ghost_cells(bkma::lines(f.view(), axis), ghosts), difference{},
              bkma::periodic);
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = ghosts; i < given.length() - ghosts; ++i)
        f.expect(line, i, f.old(line, i + 2) - f.old(line, i - 1) / 2);
    }
    f.check(1e-15);
  }
}

TEST_P(ghost_cells_test, too_few_ghost_cells_and_a_second_map_are_refused) {
  bkma::array<double> f(queue(), {9});
  const auto step = bkma::map_step(difference{}, bkma::nearest);
  const auto with = [&](index ghosts) { return bkma::with_ghost_cells(bkma::lines(f, 0), ghosts); };
  constexpr auto invalid = bkma::error_kind::invalid_argument;
  expect_error(invalid, "reach is 2", [&] { bkma::run(queue(), with(1), step); });
  expect_error(invalid, "stale ghosts", [&] { bkma::run(queue(), with(2), step, step); });
  expect_error(invalid, "cannot have 5", [&] { with(5); });
}

}  // namespace ghost_operators
