// The phases and operands of `for_each`, and `vegas`.
#pragma once

#include "check.hpp"

namespace released {

struct relative_rank {
  BKMA_FN void operator()(auto& team, bkma::span<double> line, bkma::span<int> ranks) const {
    const bkma::index n = line.size();
    team.loop(n, [&](bkma::index i) {
      ranks[i] = 0;
      for (bkma::index k = 0; k < n; ++k) ranks[i] += line[k] <= line[i] ? 1 : 0;
    });
    const double total = team.sum(n, [&](bkma::index i) { return ranks[i]; });
    team.loop(n, [&](bkma::index i) { line[i] = ranks[i] / total; });
  }
};

struct summarise_line {
  static constexpr int registers = 128;

  BKMA_FN void operator()(auto& team, bkma::span<double> line, double scale,
                          bkma::span<const double> pair, bkma::span<const double> weights,
                          bkma::span<double> sums, double& result) const {
    const double largest = team.reduce(
        line.size(), 0.0, [&](bkma::index i) { return line[i]; },
        [](double one, double other) { return one > other ? one : other; });
    const double total = team.scan(
        line.size(), 0.0, [&](bkma::index i) { return weights[i] * line[i]; },
        [](double first, double second) { return first + second; },
        [&](bkma::index i, double sum) { sums[i] = scale * sum; });
    const auto number = static_cast<double>(team.line().number());
    team.once([&] { result = pair[0] * largest + pair[1] * total + number; });
  }
};

/// An item has two rows of three points, which become 2 (1 + 3 (x[i] + x[i + 1])).
struct sum_neighbours {
  static constexpr bkma::index pitch = 4 + bkma::strip_overhang;

  BKMA_FN void operator()(auto& team, bkma::index item, bkma::span<double> scratch) const {
    team.loop(2, pitch,
              [&](bkma::index row, bkma::index column) { scratch[row * pitch + column] = 0; });
    team.copy(
        2, 3, [&](bkma::index row) { return bkma::span<double>(&scratch[row * pitch], 3, 1); },
        [&](bkma::index row) { return input[2 * item + row]; });
    team.strips(2, 3, bkma::strip_of<double, 2>{}, [&](bkma::index row, const auto& strip) {
      typename std::remove_cvref_t<decltype(strip)>::values sums;
      decltype(sums) old;
      sums.fill(1.0);
      BKMA_UNROLL
      for (int k = 0; k < 2; ++k) {
        strip.read(old, &scratch[row * pitch + k], 1);
        sums.add_product(3.0, old);
      }
      strip.update(sums, [](double sum) { return 2 * sum; });
      strip.write(sums, &output[2 * item + row][0], 1);
    });
  }

  bkma::line_table<float> input;
  bkma::line_table<double> output;
};

inline void check_teams(const bkma::queue& queue) {
  const values rows{30, 10, 20, 1, 2, 3};
  bkma::array<double> x(queue, {2, 3}, rows);
  bkma::for_each(queue, bkma::lines(x, 1), relative_rank{}, bkma::scratch<int>(3));
  CHECK(holds(x, {3. / 6, 1. / 6, 2. / 6, 1. / 6, 2. / 6, 3. / 6}));

  x.copy_from(rows);
  const bkma::array<double> scales = array_of(queue, {1, -2});
  const bkma::array<double> pairs(queue, {2, 2}, values{1000, 1, 100, 2});
  const bkma::array<double> weights = array_of(queue, {1, 2, 3});
  bkma::array<double> sums(queue, {2, 3});
  bkma::array<double> results(queue, {2});
  bkma::for_each(queue, bkma::lines(x, 1), summarise_line{}, bkma::per_line(scales),
                 bkma::whole_line(pairs), bkma::per_point(weights), bkma::point_output(sums),
                 bkma::line_output(results));
  CHECK(holds(sums, {30, 50, 110, -2, -10, -28}));
  CHECK(holds(results, {30110, 329}));

  bkma::array<float> from(queue, {4, 3}, std::vector<float>{1, 2, 3, 0, 1, 0, 4, 0, 0, 0, 0, 5});
  bkma::array<double> to(queue, {4, 3});
  const sum_neighbours op{bkma::line_table(bkma::view(from.data(), {4, 3}), 1),
                          bkma::line_table(bkma::view(to.data(), {4, 3}), 1)};
  bkma::for_each(queue, bkma::items(2), op, bkma::scratch<double>(2 * sum_neighbours::pitch));
  CHECK(holds(to, {20, 32, 20, 8, 8, 2, 26, 2, 2, 2, 32, 32}));
}

/// The integral of 4 x y is 1. Item 2 is not finite.
struct product {
  BKMA_FN double operator()(const double* x, bkma::index item) const {
    return item == 2 ? HUGE_VAL : 4 * x[0] * x[1];
  }
};

struct product_with_key : product {
  BKMA_FN std::uint64_t key(bkma::index /*item*/) const { return 8; }
};

inline void check_vegas(const bkma::queue& queue) {
  const bkma::vegas_options usual;
  CHECK(usual.points == 10000 && usual.warm_up == 4 && usual.iterations == 6);
  CHECK(usual.adaptation == 1 && usual.seed == 0 && usual.first_key == 0);

  bkma::vegas_options options{
      .points = 1000, .warm_up = 2, .iterations = 4, .adaptation = 0.5, .seed = 3, .first_key = 7};
  bkma::array<bkma::vegas_result> results(queue, {3});
  bkma::vegas<2>(queue, product{}, results, options);
  const std::vector<bkma::vegas_result> found = results.to_vector();
  CHECK(found[0].finite && found[0].error > 0 && found[0].error < 0.02);
  CHECK(std::abs(found[0].value - 1) < 6 * found[0].error);
  CHECK(found[0].chi2_per_dof > 0 && found[0].chi2_per_dof < 10);
  CHECK(found[0].nonzero_points == 6000);
  CHECK(found[1].value != found[0].value);
  CHECK(!found[2].finite && std::isnan(found[2].value));

  // The second item had the key 8, and the same key gives the same bits.
  options.first_key = 8;
  bkma::vegas<2>(queue, product{}, results, options);
  CHECK(results.to_vector()[0].value == found[1].value);
  options.first_key = 0;
  bkma::vegas<2>(queue, product_with_key{}, results, options);
  CHECK(near(values{results.to_vector()[0].value}, {found[1].value}));
}

}  // namespace released
