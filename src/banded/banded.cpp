// Checks a banded solve, chooses its solver, and reports zero pivots.
#include "../common/reshape.hpp"
#include "band_matrix.hpp"

#include <algorithm>

namespace bkma::detail {
namespace {

/// The elimination's window grows as the square of this.
constexpr int most_diagonals = 1024;

/// `ab` with the shape (diagonals, the lines' shape...), less its first axis.
template <class V>
view<V> first_diagonal(const view<V>& ab, const dims& shape, int axis) {
  view<V> diagonal = entry(ab, 0);
  if (diagonal.rank() == 1) diagonal = along(diagonal, axis, shape.rank());
  return broadcast("each diagonal of ab", diagonal, shape);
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

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_banded& step) {
  lines.check_shapes(false);
  check_storage(step);
  const dims& shape = lines.input().shape();
  const int axis = lines.axis();
  const index n = shape[axis];
  const auto layout_of = [&](const auto& ab) {
    return band_layout{n,
                       step.transposed ? step.upper : step.lower,
                       step.transposed ? step.lower : step.upper,
                       step.periodic,
                       step.transposed,
                       ab.strides()[0]};
  };
  const auto is_shared = [&](const auto& diagonal) {
    return checked_size(with_extent(unrepeated(diagonal).shape(), axis, 1), 1) == 1;
  };

  if (step.ab.on_host() != nullptr) {
    const auto& ab = std::get<view<const double>>(step.ab.values());
    const view<const double> diagonal = first_diagonal(ab, shape, axis);
    if (lines.input().size() > 0 && is_shared(diagonal)) {
      index singular_row = -1;
      const factorised_band<T> matrix = factorise_now<T>(
          passes, layout_of(ab), {diagonal.data(), n, diagonal.strides()[axis]}, n, singular_row);
      if (step.check && singular_row >= 0) {
        fail(error_kind::zero_pivot, "zero pivot in row ", singular_row,
             ": the matrix is singular, and no line was changed");
      }
      return add_band_solve(passes, lines, matrix);
    }
  }

  const view<const T> ab = read<T>(passes, "ab", step.ab);
  const view<const T> diagonal = first_diagonal(ab, shape, axis);
  if (lines.input().size() == 0) return;
  std::optional<view<const index>> singular_rows;
  if (is_shared(diagonal)) {
    const factorised_band<T> matrix = factorise_in_each_run<T>(
        passes, layout_of(ab), {diagonal.data(), n, diagonal.strides()[axis]});
    add_band_solve(passes, lines, matrix);
    const index* row = matrix.findings ? matrix.findings + finding::singular_row : nullptr;
    singular_rows = along(view(row, {1}), axis, shape.rank());
  } else {
    std::optional<view<index>> rows;
    if (step.check) singular_rows = rows = passes.table<index>(with_extent(shape, axis, 1));
    add_band_solve_per_line(passes, lines, layout_of(ab), diagonal, rows);
  }
  if (!step.check) return;
  passes.afterwards([on = passes.queue(), singular_rows, axis] {
    if (singular_rows) report_singular_row(device_of(on), *singular_rows, axis);
  });
}

BKMA_COMPILE(solve_banded, double);
BKMA_COMPILE(solve_banded, float);

}  // namespace bkma::detail
