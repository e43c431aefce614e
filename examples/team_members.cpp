// The optional members of a for_each's operator, as docs/teams.md explains them.
#include "check.hpp"

#include <type_traits>

/// Item (a, b) is the dot product of the lines a and b.
struct dot_products {
  static constexpr int registers = 64;
  bkma::line_table<const double> vectors;
  bkma::index count;
  bkma::span<double> products;
  bkma::team_size members{32};

  BKMA_FN void operator()(auto& team, bkma::index item) const {
    const bkma::span<const double> a = vectors[item / count];
    const bkma::span<const double> b = vectors[item % count];
    const double sum = team.sum(a.size(), [&](bkma::index i) { return a[i] * b[i]; });
    team.once([&] { products[item] = sum; });
  }
};

struct fill_ghost_cells {
  bkma::point_count touches{4};
  BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
    team.once([&] {
      line[0] = line[line.size() - 2];
      line[line.size() - 1] = line[1];
    });
  }
};

struct insertion_sort {
  static constexpr bkma::team_kind suits = bkma::team_kind::solo;
  BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
    team.once([&] {
      for (bkma::index i = 1; i < line.size(); ++i) {
        const double x = line[i];
        bkma::index k = i;
        for (; k > 0 && line[k - 1] > x; --k) line[k] = line[k - 1];
        line[k] = x;
      }
    });
  }
};

/// Sets all points but the last to |old[i + 1] - old[i]|.
struct jumps {
  BKMA_FN void operator()(auto& team, bkma::span<double> line, bkma::span<double> old) const {
    const bkma::index n = line.size();
    team.copy(1, n, [&](bkma::index) { return old; }, [&](bkma::index) { return line; });
    team.strips(1, n - 1, bkma::strip_of<double, 2>{}, [&](bkma::index, const auto& strip) {
      typename std::remove_cvref_t<decltype(strip)>::values sum;
      typename std::remove_cvref_t<decltype(strip)>::values term;
      strip.read(sum, &old[1], 1);
      strip.read(term, &old[0], 1);
      sum.add_product(-1, term);
      strip.update(sum, [](double x) { return std::fabs(x); });
      strip.write(sum, &line[0], line.stride());
    });
  }
};

namespace {

int multiply(const bkma::queue& queue) {
  const bkma::array<double> x(queue, {2, 3}, std::vector<double>{1, 2, 2, 0, 3, 4});
  bkma::array<double> gram(queue, {2, 2});
  const dot_products op{{bkma::view_of(x), 1}, 2, {gram.data(), 4, 1}};
  bkma::for_each(queue, bkma::items(4), op);
  // gram is now {9, 14} and {14, 25}.

  return check(queue, gram.to_vector(), {9, 14, 14, 25});
}

int wrap(const bkma::queue& queue) {
  bkma::array<double> x(queue, {5}, std::vector<double>{0, 1, 2, 3, 0});
  bkma::for_each(queue, bkma::lines(x, 0), fill_ghost_cells{});
  return check(queue, x.to_vector(), {3, 1, 2, 3, 1});
}

int sort() {
  const bkma::queue cpu("cpu");
  bkma::array<double> x(cpu, {4}, std::vector<double>{3, 1, 4, 2});
  bkma::for_each(cpu, bkma::lines(x, 0), insertion_sort{});

  return check(cpu, x.to_vector(), {1, 2, 3, 4});
}

int find_jumps(const bkma::queue& queue) {
  bkma::array<double> x(queue, {4}, std::vector<double>{1, 5, 2, 9});
  bkma::for_each(queue, bkma::lines(x, 0), jumps{},
                 bkma::scratch<double>(4 + bkma::strip_overhang));
  // x is now {4, 3, 7, 9}.

  return check(queue, x.to_vector(), {4, 3, 7, 9});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return multiply(queue) + wrap(queue) + sort() + find_jumps(queue);
}
