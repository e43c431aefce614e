// Checks a banded solve, chooses its solver, and reports zero pivots.
#include "../common/complex_lines.hpp"
#include "band_matrix.hpp"

#include <algorithm>

namespace bkma::detail {
namespace {

/// The elimination's window grows as the square of this.
constexpr int most_diagonals = 1024;

/// `ab` with the shape (diagonals, the lines' shape...), less its first axis.
template <class V, class T>
view<V> first_diagonal(const view<V>& ab, const known_lines<T>& known) {
  view<V> diagonal = entry(ab, 0);
  if (diagonal.rank() == 1) diagonal = along(diagonal, known.axis, known.shape.rank());
  const char* name = "each diagonal of ab";
  return broadcast(name, broadcast(name, diagonal, known.shape), known.lines.input().shape());
}

template <class V>
span<V> first_line(const view<V>& diagonal, int axis) {
  return {diagonal.data(), diagonal.shape()[axis], diagonal.strides()[axis]};
}

void check_storage(const solve_banded& step) {
  if (!within(step.lower, most_diagonals + 1) || !within(step.upper, most_diagonals + 1)) {
    refuse("the matrix has ", step.lower, " diagonals below the main one and ", step.upper,
           " above it, but must have 0 to ", most_diagonals, " on each side");
  }
  const dims& shape = step.ab.shape();
  if (shape.rank() == 0 || shape[0] != step.lower + step.upper + 1) {
    refuse("ab has shape ", to_string(shape), ", but its first axis must have the ", step.lower,
           " + ", step.upper, " + 1 = ", step.lower + step.upper + 1, " diagonals");
  }
}

/// `rows` is dense, and has the array's shape with 1 on the axis, or a single element.
void report_singular_row(device& on, const view<const index>& rows, int axis) {
  std::vector<index> found(static_cast<std::size_t>(rows.size()));
  on.copy(found.data(), rows.data(), rows.size() * index{sizeof found[0]}, transfer::to_host);
  on.synchronize();
  const auto first = std::ranges::find_if(found, [](index row) { return row >= 0; });
  if (first != found.end())
    fail_for_zero_pivot(concat("row ", *first, " of "), first - found.begin(), rows.shape(), axis);
}

template <class T>
void add_solve(recipe& passes, const known_lines<T>& known, const solve_banded& step) {
  const line_set<T>& lines = known.lines;
  const int axis = lines.axis();
  const index n = lines.input().shape()[axis];
  const auto layout_of = [&](const auto& ab) {
    return band_layout{n,
                       step.transposed ? step.upper : step.lower,
                       step.transposed ? step.lower : step.upper,
                       step.periodic,
                       step.transposed,
                       ab.strides()[0]};
  };
  using wide = with_parts<T, double>;
  // The shape is tested first, since `host_values` copies, and per-line matrices are large.
  const view<const wide> shape_alone(nullptr, step.ab.shape());
  const bool is_one_matrix =
      is_shared(first_diagonal(shape_alone, known), axis) && lines.input().size() > 0;
  if (const auto values = is_one_matrix ? host_values<wide>(step.ab) : std::nullopt) {
    const view<const wide> ab(values->data(), step.ab.shape());
    index singular_row = -1;
    const factorised_band<T> matrix = factorise_now<T>(
        passes, layout_of(ab), first_line(first_diagonal(ab, known), axis), n, singular_row);
    if (step.check && singular_row >= 0) {
      fail(error_kind::zero_pivot, "zero pivot in row ", singular_row,
           ": the matrix is singular, and no line was changed");
    }
    return add_band_solve(passes, lines, matrix);
  }

  const view<const T> ab = read<T>(passes, "ab", step.ab);
  const view<const T> diagonal = first_diagonal(ab, known);
  if (lines.input().size() == 0) return;
  const view<const index> rows = add_band_solve_on_device<T>(
      passes, lines, layout_of(ab), {diagonal, diagonal, diagonal}, step.check);
  if (step.check) add_singular_row_report(passes, known.for_caller(rows), known.axis);
}

}  // namespace

template <class T>
view<const index> add_band_solve_on_device(recipe& passes, const line_set<T>& lines,
                                           const band_layout& layout,
                                           const band_sides<view<const T>>& stored, bool wanted) {
  const int axis = lines.axis();
  const dims& shape = lines.input().shape();
  if (is_shared(stored.below, axis) && is_shared(stored.main, axis) &&
      is_shared(stored.above, axis)) {
    const factorised_band<T> matrix =
        factorise_in_each_run<T>(passes, layout,
                                 {first_line(stored.below, axis), first_line(stored.main, axis),
                                  first_line(stored.above, axis)});
    add_band_solve(passes, lines, matrix);
    const index* row = matrix.findings ? matrix.findings + finding::singular_row : nullptr;
    return along(view(row, {1}), axis, shape.rank());
  }
  const view<index> rows = passes.table<index>(with_extent(shape, axis, wanted ? 1 : 0));
  add_band_solve_per_line(passes, lines, layout, stored,
                          wanted ? std::optional(rows) : std::nullopt);
  return rows;
}

void add_singular_row_report(recipe& passes, const view<const index>& rows, int axis) {
  passes.afterwards(
      [on = passes.queue(), rows, axis] { report_singular_row(device_of(on), rows, axis); });
}

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_banded& step) {
  lines.check_shapes(false);
  check_storage(step);
  if (step.ab.is_complex()) return add_solve<T>(passes, lines, step);
  add_solve<real_of<T>>(passes, lines, step);
}

#define BKMA_COMPILE_SOLVE_ON_DEVICE(T)                \
  template view<const index> add_band_solve_on_device( \
      recipe&, const line_set<T>&, const band_layout&, const band_sides<view<const T>>&, bool)

BKMA_COMPILE_SOLVE_ON_DEVICE(complex<double>);
BKMA_COMPILE_SOLVE_ON_DEVICE(complex<float>);
BKMA_COMPILE_COMPLEX(solve_banded);
BKMA_COMPILE(solve_banded, double);
BKMA_COMPILE(solve_banded, float);

}  // namespace bkma::detail
