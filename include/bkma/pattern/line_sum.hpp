// Sums across lines. Each line's value goes to a table, which a reduce then sums in a fixed order.
#pragma once

#include <bkma/pattern/add_trip.hpp>
#include <bkma/pattern/sweep_step.hpp>

namespace bkma {
namespace detail {

/// Floating-point sums carry what rounding has left out, so that many lines lose no more than few.
template <class V>
struct compensated_sum {
  using sum_type = accumulator_t<V>;

  struct total {
    sum_type sum;
    sum_type lost;
  };

  BKMA_FN total start() const { return {}; }
  BKMA_FN void step(total& so_far, const V& x, index /*i*/) const {
    so_far = combine(so_far, {static_cast<sum_type>(x), {}});
  }

  BKMA_FN total combine(const total& first, const total& second) const {
    const sum_type sum = first.sum + second.sum;
    if constexpr (std::is_floating_point_v<sum_type>) {
      const sum_type added = sum - first.sum;
      return {sum, first.lost + second.lost + ((first.sum - (sum - added)) + (second.sum - added))};
    } else {
      return {sum, {}};
    }
  }

  BKMA_FN void finish(const total& all, V& result) const {
    result = static_cast<V>(all.sum);
    // An infinity leaves a NaN in what was lost.
    if constexpr (std::is_floating_point_v<sum_type>) {
      if (std::isfinite(all.lost)) result = static_cast<V>(all.sum + all.lost);
    }
  }
};

/// Where the lines' values wait, seen in two ways.
struct sum_table {
  /// With the shape of a line_output.
  dims line_shape;
  dims line_strides;
  /// With the results' shape, and the terms of each result along the lines' axis.
  dims shape;
  dims strides;
};

BKMA_DETAIL_RARE sum_table lay_out_sums(const dims& lines, int axis, const dims& results) {
  sum_table table{lines, lines, lines, lines};
  table.line_shape[axis] = 1;
  int own = results.rank();
  bool fits = true;
  for (int other = lines.rank() - 1; other >= 0; --other) {
    const bool present = own > 0 && (other != axis || results.rank() == lines.rank());
    table.shape[other] = present ? results[--own] : 1;
    fits = fits && (table.shape[other] == 1 || table.shape[other] == table.line_shape[other]);
  }
  if (!fits || own > 0) {
    refuse("a line_sum has shape ", to_string(results),
           ", which does not broadcast to one value for each line along axis ", axis, " of shape ",
           to_string(lines));
  }
  index stride = 1;
  for (const bool summed : {true, false}) {
    for (int other = lines.rank() - 1; other >= 0; --other) {
      if ((table.shape[other] == 1) != summed || other == axis) continue;
      table.line_strides[other] = table.strides[other] = stride;
      stride *= lines[other];
    }
    if (summed) table.shape[axis] = stride;
  }
  table.line_strides[axis] = table.strides[axis] = 1;
  return table;
}

/// Wraps a line_output.
template <class Toolchain, class Results>
struct sum_argument : Results {
  using V = typename Results::element;

  array_operand<V, role::line_output> bind(trip_binder& binder) const {
    const int axis = binder.axis();
    sum_table table = lay_out_sums(binder.shape(), axis, this->array.shape());
    auto* terms = static_cast<V*>(
        binder.call().allocate_table(checked_size(table.shape, sizeof(V)) * index{sizeof(V)}));
    if (!binder.visits_lines()) table.shape[axis] = 0;
    add_trip<Toolchain>(binder.call(), binder.stage(), false,
                        lines(view<const V>(terms, table.shape, table.strides), axis),
                        reduce_step(compensated_sum<V>{}, line_output(this->array)));
    const operand_layout layout = binder.layout_of(
        {"", view(terms, table.line_shape, table.line_strides)}, role::line_output);
    return {terms, layout.lines, layout.stride, layout.length};
  }
};

}  // namespace detail

inline namespace BKMA_DETAIL_ABI {

/// An output that is summed across lines. The operator writes one value for each line, as to a
/// `line_output`. `results` then gets the sums of those values over each axis that it lacks, or on
/// which its extent is 1.
///
/// The same plan on the same values gives the same bits. See docs/patterns.md#sums-across-lines.
template <class Array>
auto line_sum(Array&& results) {
  auto plain = line_output(std::forward<Array>(results));
  return detail::sum_argument<detail::toolchain, decltype(plain)>{plain};
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
