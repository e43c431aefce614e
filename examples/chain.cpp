// Chains a built-in operator with a map, and with a composite step that owns a table.
#include "check.hpp"

#include <stdexcept>

struct scale {
  static constexpr bkma::index reach = 0;
  const double* factors;
  BKMA_FN double operator()(auto old, bkma::index i) const { return factors[i] * old[i]; }
};

struct normalise {
  bkma::span<const double> weights;
  double* factors;

  BKMA_FN void operator()(auto& team, bkma::index /*item*/) const {
    const double total = team.sum(weights.size(), [&](bkma::index i) { return weights[i]; });
    team.loop(weights.size(), [&](bkma::index i) { factors[i] = weights[i] / total; });
  }

  void for_each_address(auto& visit) const { visit(weights); }
};

struct weigh {
  using is_step = void;
  template <class T>
  using steps = bkma::step_list<decltype(bkma::map_step(scale{}, bkma::nearest))>;

  bkma::view<const double> weights;

  void add_to(bkma::recipe& recipe, const bkma::line_set<double>& lines) const {
    const bkma::index n = lines.input().shape()[lines.axis()];
    if (weights.shape() != bkma::dims{n}) throw std::invalid_argument("each point needs a weight");
    recipe.declare("weights", weights);
    double* factors = recipe.table<double>({n}).data();
    recipe.prepare(1, normalise{{weights.data(), n, weights.strides()[0]}, factors});
    recipe.add(lines, bkma::map_step(scale{factors}, bkma::nearest));
  }
};

namespace {

int integrate(const bkma::queue& queue) {
  bkma::array<double> f(queue, {2, 3}, std::vector<double>{4, 4, 4, 8, 0, 2});
  const bkma::array<double> widths(queue, {3}, std::vector<double>{1, 1, 2});
  const bkma::plan integral =
      bkma::make_plan(queue, bkma::lines(f, 1), bkma::map_step(scale{widths.data()}, bkma::nearest),
                      bkma::cumsum{});
  integral.run();

  std::cout << to_string(integral.summary());
  return check(queue, f.to_vector(), {4, 8, 16, 8, 8, 12});
}

int average(const bkma::queue& queue) {
  bkma::array<double> f(queue, {1, 3}, std::vector<double>{4, 8, 2});
  bkma::array<double> g(queue, {1, 3}, std::vector<double>{4, 8, 2});
  const bkma::array<double> weights(queue, {3}, std::vector<double>{1, 1, 2});
  const bkma::array<double> other_weights(queue, {3}, std::vector<double>{6, 2, 0});

  const bkma::plan mean =
      bkma::make_plan(queue, bkma::lines(f, 1), weigh{bkma::view_of(weights)}, bkma::cumsum{});
  mean.run();
  mean.run(bkma::lines(g, 1), other_weights);

  std::cout << to_string(mean.summary());
  return check(queue, f.to_vector(), {1, 3, 4}) + check(queue, g.to_vector(), {3, 5, 5});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return integrate(queue) + average(queue);
}
