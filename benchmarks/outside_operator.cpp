// Is a user's operator, built with plain -O2, as fast on the CPU as the same operator built in?
#include "measure/random_data.hpp"
#include "measure/table.hpp"
#include "measure/timing.hpp"

#include <bkma/bkma.hpp>

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace {

/// A type of this file's own, so that the linker cannot take the library's code for it.
struct users_shift : bkma::lagrange_per_line<double, 5> {};

double speed_ratio(const bkma::queue& cpu, const bkma::dims& shape) {
  using bkma::bench::median_seconds;
  bkma::array<double> f(cpu, shape);
  bkma::array<double> shifts(cpu, {shape[0], 1, shape[2]});
  bkma::bench::fill(cpu, f.data(), f.size(), {1, 0.5, 1.5});
  bkma::bench::fill(cpu, shifts.data(), shifts.size(), {2, -4, 4});
  const auto built_in =
      bkma::make_plan(cpu, bkma::lines(f, 1),
                      bkma::shift{shifts, bkma::interpolation::lagrange, 5, bkma::periodic, 4});
  const auto outside = bkma::make_plan(cpu, bkma::lines(f, 1),
                                       bkma::map_step(users_shift{{bkma::lagrange_reach(5, 4)}},
                                                      bkma::periodic, bkma::per_line(shifts)));
  // In turns, so that a change in the machine's load falls on both.
  std::vector<double> ratios(3);
  for (double& ratio : ratios) {
    const double reference = median_seconds(cpu, [&] { built_in.run(); });
    ratio = reference / median_seconds(cpu, [&] { outside.run(); });
  }
  std::ranges::sort(ratios);
  return ratios[1];
}

}  // namespace

int main() try {
  namespace bench = bkma::bench;
  const bkma::queue cpu("cpu");
  std::cout << cpu.name() << ": speed built outside, over speed built in\n"
            << std::fixed << std::setprecision(2);
  for (const bench::row& row : bench::table(cpu)) {
    if (row.work != bench::work::advect || row.method != bench::method::library ||
        row.single_precision)
      continue;
    std::cout << row.name() << ": " << speed_ratio(cpu, row.shape) << '\n';
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
