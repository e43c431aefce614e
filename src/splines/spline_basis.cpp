#include "spline_basis.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace bkma::detail {
namespace {

/// Places in a spline's tables have 32 bits.
constexpr index most_grid_points = index{1} << 28;

std::string exactly(double value) {
  std::ostringstream text;
  text.precision(17);
  text << value;
  return text.str();
}

void check_order(const char* name, const std::vector<double>& values, bool may_repeat) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) refuse(name, "[", i, "] is ", values[i], ", but must be finite");
    if (i > 0 && (values[i] < values[i - 1] || (values[i] == values[i - 1] && !may_repeat))) {
      refuse(name, may_repeat ? " must not decrease" : " must increase", ", but ", name, "[", i - 1,
             "] is ", exactly(values[i - 1]), " and ", name, "[", i, "] is ", exactly(values[i]));
    }
  }
}

void check_options(const spline& asked, index length) {
  if (asked.degree != 1 && asked.degree != 3 && asked.degree != highest_degree)
    refuse("degree is ", asked.degree, ", but must be 1, 3 or 5");
  if (asked.derivative < 0) refuse("derivative is ", asked.derivative, ", but must be 0 or more");
  if (std::ssize(asked.grid) != length)
    refuse("grid has ", asked.grid.size(), " points, but the lines have ", length);
  if (length > most_grid_points) refuse("grid has ", length, " points, but may have 2^28 at most");
  const bool solves_ends = asked.ends != spline_ends::not_a_knot;
  const int fewest = asked.period ? 1 : (solves_ends ? 2 : asked.degree + 1);
  if (length < fewest)
    refuse("grid has ", length, " points, but this spline needs ", fewest, " at least");
  check_order("grid", asked.grid, false);
  check_order("knots", asked.knots, true);
  if (asked.ends != spline_ends::given && !(asked.first.empty() && asked.last.empty()))
    refuse("derivatives are listed in first or last, so ends must be spline_ends::given");
  if (asked.ends == spline_ends::periodic && !asked.knots.empty())
    refuse("a periodic spline has its knots at the grid's points, and takes no others");
  if (asked.outside && asked.outside->mode != nearest &&
      asked.outside->mode != boundary_mode::constant)
    refuse("outside its grid, a spline is nearest or constant, or else extrapolated");
  if (!asked.period) return;
  if (asked.ends != spline_ends::periodic) refuse("period is only for a periodic spline");
  if (!std::isfinite(*asked.period) || !(asked.grid[0] + *asked.period > asked.grid.back())) {
    refuse("period is ", exactly(*asked.period), ", but must be more than the grid spans, ",
           exactly(asked.grid.back() - asked.grid[0]));
  }
}

std::vector<end_derivative> derivatives_at(const char* end, const spline& asked,
                                           const std::vector<end_derivative>& listed) {
  const int count = asked.degree / 2;
  std::vector<end_derivative> all = listed;
  if (asked.ends == spline_ends::natural || asked.ends == spline_ends::clamped) {
    for (int k = 1; k <= count; ++k)
      all.push_back({asked.ends == spline_ends::natural ? count + k : k});
  }
  const bool fits = asked.knots.empty() ? std::ssize(all) == count : std::ssize(all) <= count;
  if (asked.ends == spline_ends::given && !fits) {
    refuse(all.size(), " derivatives are given at the ", end, " point, but a spline of degree ",
           asked.degree, " takes ", count, " at each end");
  }
  for (const end_derivative& each : all) {
    if (each.order < 1 || each.order > asked.degree ||
        std::ranges::count(all, each.order, &end_derivative::order) > 1) {
      refuse("a derivative at the ", end, " point has order ", each.order,
             ", but the orders must differ and be 1 to ", asked.degree);
    }
  }
  return all;
}

void add_multiple(spline_basis::combination& sum, double factor,
                  const spline_basis::combination& other) {
  for (const auto& [source, weight] : other) sum[source] += factor * weight;
}

}  // namespace

spline_basis::spline_basis(const spline& asked, index length)
    : degree(asked.degree), periodic(asked.ends == spline_ends::periodic) {
  check_options(asked, length);
  stored = static_cast<int>(length) - (periodic && !asked.period ? 1 : 0);
  derivatives = derivatives_at("first", asked, asked.first);
  before = periodic ? degree / 2 : static_cast<int>(derivatives.size());
  for (const end_derivative& each : derivatives_at("last", asked, asked.last))
    derivatives.push_back(each);
  choose_knots(asked);
  if (periodic) {
    for (int k = -before; k < degree - before; ++k)
      unstored.push_back({{static_cast<int>(wrap(index{k}, index{stored})), 1}});
  } else {
    solve_end_conditions(asked);
  }
  assemble(asked.grid);
}

void spline_basis::choose_knots(const spline& asked) {
  const std::vector<double>& grid = asked.grid;
  if (periodic) {
    const double period = asked.period.value_or(grid.back() - grid[0]);
    for (index cell = -degree; cell <= stored + degree; ++cell) {
      const index place = within(cell, std::ssize(grid)) ? cell : wrap(cell, index{stored});
      const index turns = (cell - place) / stored;
      knots.push_back(grid[static_cast<std::size_t>(place)] + period * static_cast<double>(turns));
    }
  } else if (asked.knots.empty()) {
    const int left_out = asked.ends == spline_ends::not_a_knot ? (degree + 1) / 2 : 1;
    knots.assign(static_cast<std::size_t>(degree) + 1, grid[0]);
    knots.insert(knots.end(), grid.begin() + left_out, grid.end() - left_out);
    knots.insert(knots.end(), static_cast<std::size_t>(degree) + 1, grid.back());
  } else {
    knots = asked.knots;
    const index wanted = std::ssize(grid) + std::ssize(derivatives) + degree + 1;
    if (std::ssize(knots) != wanted || cells() < 1) {
      refuse("there are ", knots.size(), " knots, but ", grid.size(), " points, ",
             derivatives.size(), " derivatives and degree ", degree, " need ", wanted,
             ", and 2 (degree + 1) at least");
    }
    if (grid[0] < knot(0) || grid.back() > knot(cells())) {
      refuse("the grid must lie from knots[", degree, "] to knots[", cells() + degree,
             "], which are ", exactly(knot(0)), " and ", exactly(knot(cells())));
    }
  }
}

template <class Use>
void spline_basis::for_each_weight(double x, int order, const Use& use) const {
  // The end of the last cell belongs to that cell.
  const auto first = knots.begin() + degree;
  const auto next = x < knot(cells()) ? std::upper_bound(first, first + cells(), x)
                                      : std::lower_bound(first, first + cells(), x);
  const int cell = static_cast<int>(next - first) - 1;
  double weights[highest_degree + 1];
  // Dividing leaves exact zeros at a knot, which a product with an inverse would not.
  find_weights(weights, degree, order, [&](int level, int j) {
    const double start = knot(cell - degree + j);
    const double width = knot(cell + j + 1 - level) - start;
    return (level <= order ? degree + 1 - level : x - start) / width;
  });
  for (int j = 0; j <= degree; ++j) {
    if (weights[j] != 0) use(cell - before + j, weights[j]);
  }
}

void spline_basis::solve_end_conditions(const spline& asked) {
  // Each condition is: the sum of `unknown` times the unstored coefficients is `known`.
  struct condition {
    combination unknown;
    combination known;
  };
  const int count = static_cast<int>(derivatives.size());
  std::vector<condition> rows(derivatives.size());
  for (int q = 0; condition & row : rows) {
    const double x = q < before ? asked.grid[0] : asked.grid.back();
    const int order = derivatives[static_cast<std::size_t>(q)].order;
    double largest = 0;
    for_each_weight(x, order, [&](int, double w) { largest = std::fmax(largest, std::fabs(w)); });
    row.known[~q++] = 1 / largest;
    for_each_weight(x, order, [&](int k, double weight) {
      if (within(k, stored)) {
        row.known[k] = -weight / largest;
      } else {
        row.unknown[before + (k < 0 ? k : k - stored)] = weight / largest;
      }
    });
  }
  for (int column = 0; column < count; ++column) {
    const auto own = rows.begin() + column;
    const auto size = [&](condition& row) { return std::fabs(row.unknown[column]); };
    std::iter_swap(own, std::ranges::max_element(own, rows.end(), {}, size));
    if (!std::isnormal(size(*own)))
      refuse("the derivatives at the ends do not settle the spline on these knots");
    for (condition& other : rows) {
      const double factor = -other.unknown[column] / own->unknown[column];
      if (&other == &*own || factor == 0) continue;
      add_multiple(other.unknown, factor, own->unknown);
      add_multiple(other.known, factor, own->known);
    }
  }
  for (int column = 0; condition & row : rows)
    add_multiple(unstored.emplace_back(), 1 / row.unknown[column++], row.known);
}

void spline_basis::assemble(const std::vector<double>& grid) {
  // Calls use(offset from the diagonal, entry) for the parts of a row.
  const auto for_each_entry = [&](int row, const auto& use, const auto& use_derivative) {
    for_each_weight(grid[static_cast<std::size_t>(row)], 0, [&](int k, double weight) {
      if (periodic || within(k, stored)) return use(k - row, weight);
      const int number = before + (k < 0 ? k : k - stored);
      for (const auto& [source, part] : unstored[static_cast<std::size_t>(number)]) {
        if (source < 0) {
          use_derivative(source, weight * part);
        } else if (part != 0) {
          use(source - row, weight * part);
        }
      }
    });
  };
  for (int row = 0; row < stored; ++row) {
    bool has_diagonal = false;
    for_each_entry(
        row,
        [&](int offset, double) {
          lower = greater(lower, -offset);
          upper = greater(upper, offset);
          has_diagonal = has_diagonal || offset == 0;
        },
        [&](int source, double weight) {
          if (from_derivatives.empty() || from_derivatives.back().first != row)
            from_derivatives.emplace_back(row, combination{});
          from_derivatives.back().second[source] += weight;
        });
    if (!has_diagonal && !periodic && (derivatives.empty() || greater(lower, upper) > degree)) {
      refuse("grid[", row, "] must lie between knots[", row + before, "] and knots[",
             row + before + degree + 1, "], or no spline on these knots fits every line");
    }
  }
  ab.resize(static_cast<std::size_t>(lower + upper + 1) * static_cast<std::size_t>(stored));
  for (int row = 0; row < stored; ++row) {
    for_each_entry(
        row,
        [&](int offset, double entry) {
          const index column = wrap(index{row + offset}, index{stored});
          ab[static_cast<std::size_t>(index{upper - offset} * stored + column)] += entry;
        },
        [](int, double) {});
  }
}

}  // namespace bkma::detail
