#include "spline_plan.hpp"

#include <algorithm>

namespace bkma::detail {
namespace {

/// More would fill a GPU's cache for the sake of the narrowest cells.
constexpr int most_buckets_a_cell = 4;

/// Returns where the values start, counted in their own elements.
template <class V>
int append(std::vector<spline_word>& words, const std::vector<V>& values) {
  const std::size_t first = words.size();
  const std::size_t bytes = values.size() * sizeof(V);
  words.resize(first + (bytes + sizeof(spline_word) - 1) / sizeof(spline_word));
  if (words.size() * sizeof(spline_word) / sizeof(int) > std::numeric_limits<int>::max())
    refuse("the grid has too many points: its tables would take over 8 GiB");
  std::memcpy(words.data() + first, values.data(), bytes);
  return static_cast<int>(first * sizeof(spline_word) / sizeof(V));
}

template <class T, class P>
void add_cell_finder(spline_tables<T, P>& tables, std::vector<spline_word>& words,
                     const spline_basis& basis) {
  const int degree = basis.degree;
  int last = basis.cells() - 1;
  while (basis.knot(last) == basis.knot(last + 1)) --last;
  std::vector<P> knots(basis.knots.begin(), basis.knots.begin() + degree + last + 1);
  knots.push_back(std::numeric_limits<P>::infinity());
  cell_finder<P> finder{nullptr, nullptr, static_cast<P>(basis.knot(0)),
                        static_cast<P>(basis.knot(basis.cells())), 0};
  const double span = basis.knot(basis.cells()) - basis.knot(0);
  double narrowest = span;
  for (int cell = 0; cell <= last; ++cell)
    narrowest = std::min(narrowest, basis.knot(cell + 1) - basis.knot(cell));
  const double buckets = std::min(1.01 * span / narrowest, most_buckets_a_cell * (last + 1.0));
  finder.per_width = static_cast<P>(buckets / (finder.high - finder.low));
  if (!std::isnormal(finder.per_width))
    refuse("the grid's span is beyond the range or the precision of the positions' type");

  // The device's own arithmetic puts knots in buckets, so the two agree however that rounds.
  std::vector<int> first_cells(static_cast<std::size_t>(finder.bucket_of(finder.high)) + 2);
  int cell = 0;
  for (int bucket = 0; int& entry : first_cells) {
    const int first = cell;
    while (cell < last &&
           finder.bucket_of(knots[static_cast<std::size_t>(degree + cell + 1)]) <= bucket)
      ++cell;
    entry = cell - first > 1 ? ~first : first;
    ++bucket;
  }
  tables.cells = finder;
  tables.first_cells_at = append(words, first_cells);
  tables.knots_at = append(words, knots) + degree;
}

/// Each line's derivatives, along the axis. It has none if all are 0 on the host.
template <class T>
view<const T> gather_derivatives(recipe& passes, const line_set<T>& lines,
                                 const std::vector<end_derivative>& derivatives) {
  const int axis = lines.axis();
  const dims per_line = with_extent(lines.input().shape(), axis, 1);
  dims shape = along(view<const T>(nullptr, {1}), axis, per_line.rank()).shape();
  std::vector<view<const T>> values;
  bool all_zero = true;
  for (const end_derivative& each : derivatives) {
    const std::string name = concat("end derivative ", values.size() + 1);
    view<const T> own = read<T>(passes, name, each.value);
    if (own.rank() < per_line.rank())
      own = expanded(broadcast(name, own, without_axis(per_line, axis)), axis);
    values.push_back(unrepeated(broadcast(name, own, per_line)));
    for (int other = 0; other < shape.rank(); ++other)
      shape[other] = values.back().shape()[other] == 1 ? shape[other] : per_line[other];
    const std::vector<double>* known = each.value.on_host();
    all_zero =
        all_zero && known != nullptr && std::ranges::count(*known, 0.0) == std::ssize(*known);
  }
  const view<T> all = passes.table<T>(with_extent(shape, axis, all_zero ? 0 : std::ssize(values)));
  for (index q = 0; q < all.shape()[axis]; ++q) {
    add_conversion(passes, moment::before_trips,
                   broadcast("a derivative", values[static_cast<std::size_t>(q)], shape),
                   sliced(all, axis, q, 1));
  }
  return all;
}

}  // namespace

template <class T, class P>
spline_tables<T, P> tables_for(recipe& passes, const spline_basis& basis, const spline& asked,
                               bool has_derivatives) {
  const int degree = basis.degree;
  const int pitch = basis.cells() + degree;
  std::vector<T> scales;
  for (int level = 1; level <= degree; ++level) {
    const int cells = degree + 1 - level;
    const double factor = asked.derivative > degree ? 0 : (level <= asked.derivative ? cells : 1);
    for (int knot = -degree; knot < basis.cells(); ++knot) {
      const double width = basis.knot(knot + cells) - basis.knot(knot);
      scales.push_back(static_cast<T>(width > 0 ? factor / width : 0));
      if (!std::isfinite(scales.back()))
        refuse("the grid's cell ", knot, " is too narrow for the lines' type; scale the grid");
    }
  }
  std::vector<int> first_terms{0};
  std::vector<coefficient_term<T>> terms;
  for (const spline_basis::combination& each : basis.unstored) {
    for (const auto& [source, weight] : each) {
      if (source >= 0 || has_derivatives) terms.push_back({source, static_cast<T>(weight)});
    }
    first_terms.push_back(static_cast<int>(terms.size()));
  }
  const bool wraps = basis.periodic && !asked.outside;
  const bool is_constant = asked.outside && asked.outside->mode == boundary_mode::constant;
  spline_tables<T, P> tables{{},
                             nullptr,
                             pitch,
                             asked.derivative,
                             basis.stored,
                             basis.before,
                             passes.table_of(first_terms).data(),
                             passes.table_of(terms).data(),
                             is_constant || (asked.outside && asked.derivative > 0),
                             !asked.outside && !basis.periodic,
                             static_cast<T>(is_constant ? asked.outside->value : 0),
                             static_cast<P>(wraps ? basis.knot(basis.cells()) - basis.knot(0) : 0)};
  std::vector<spline_word> words;
  tables.scales_at = append(words, scales) + degree;
  add_cell_finder(tables, words, basis);
  tables.lookups = {passes.table_of(words).data(), std::ssize(words)};
  return tables.lookups.data != nullptr ? tables.reading(tables.lookups) : tables;
}

template <class T>
factorised_band<T> factorise_spline(recipe& passes, const spline_basis& basis, index length,
                                    bool transposed) {
  const band_layout layout{basis.stored,
                           transposed ? basis.upper : basis.lower,
                           transposed ? basis.lower : basis.upper,
                           basis.periodic,
                           transposed,
                           basis.stored};
  index singular_row = -1;
  factorised_band<T> matrix =
      factorise_now<T>(passes, layout, {basis.ab.data(), basis.stored, 1}, length, singular_row);
  if (singular_row >= 0) {
    refuse("no spline with these knots and ends fits every line: its matrix is singular at grid[",
           singular_row, "]");
  }
  return matrix;
}

template <class T>
subtract_end_derivatives<T> end_terms_for(recipe& passes, const spline_basis& basis) {
  std::vector<int> places;
  std::vector<T> weights;
  for (auto [place, sum] : basis.from_derivatives) {
    places.push_back(place);
    for (int q = 0; q < std::ssize(basis.derivatives); ++q)
      weights.push_back(static_cast<T>(sum[~q]));
  }
  return {passes.table_of(places).data(), passes.table_of(weights).data(), {std::ssize(places)}};
}

template <class T, class P>
planned_spline<T, P> plan_spline(recipe& passes, const line_set<T>& lines, const spline& asked) {
  const index length = lines.input().shape()[lines.axis()];
  const spline_basis basis(asked, length);
  const view<const T> given = gather_derivatives(passes, lines, basis.derivatives);
  planned_spline<T, P> planned{nullptr, tables_for<T, P>(passes, basis, asked, given.size() > 0),
                               given};
  if (basis.degree > 1 || !asked.knots.empty()) {
    planned.solver = std::make_shared<spline_solver<T>>(spline_solver<T>{
        factorise_spline<T>(passes, basis, length, false), end_terms_for<T>(passes, basis), given});
  }
  return planned;
}

template <class T>
void add_end_derivatives(recipe& passes, const line_set<T>& lines, const spline_solver<T>& solver) {
  passes.add(lines, minor_step(solver.ends, whole_line(solver.given)));
}

template <class T>
void add_spline_solve(recipe& passes, const line_set<T>& lines, const spline_solver<T>& solver) {
  add_band_solve(passes, lines, solver.matrix);
}

#define BKMA_COMPILE_SPLINE_TABLES(T, P)                                                      \
  template spline_tables<T, P> tables_for(recipe&, const spline_basis&, const spline&, bool); \
  template planned_spline<T, P> plan_spline(recipe&, const line_set<T>&, const spline&)

#define BKMA_COMPILE_SPLINE_SOLVE(T)                                                       \
  template factorised_band<T> factorise_spline(recipe&, const spline_basis&, index, bool); \
  template subtract_end_derivatives<T> end_terms_for(recipe&, const spline_basis&);        \
  template void add_end_derivatives(recipe&, const line_set<T>&, const spline_solver<T>&); \
  template void add_spline_solve(recipe&, const line_set<T>&, const spline_solver<T>&)

BKMA_COMPILE_SPLINE_TABLES(double, double);
BKMA_COMPILE_SPLINE_TABLES(float, double);
BKMA_COMPILE_SPLINE_TABLES(float, float);
BKMA_COMPILE_SPLINE_SOLVE(double);
BKMA_COMPILE_SPLINE_SOLVE(float);

}  // namespace bkma::detail
