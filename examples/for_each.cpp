// for_each: replaces each value by its rank in its row, divided by the sum of the ranks.
#include "check.hpp"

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

int main() {
  const bkma::queue queue;
  bkma::array<double> x(queue, {2, 4}, std::vector<double>{7, -1, 3, 9, 4, 3, 2, 1});

  bkma::for_each(queue, bkma::lines(x, 1), relative_rank{}, bkma::scratch<int>(4));

  return check(queue, x.to_vector(), {.3, .1, .2, .4, .4, .3, .2, .1});
}
