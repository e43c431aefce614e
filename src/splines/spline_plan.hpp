// Brings a spline's tables to the device.
#pragma once

#include "../banded/band_matrix.hpp"
#include "../common/precision.hpp"
#include "../common/reshape.hpp"
#include "spline_basis.hpp"

namespace bkma::detail {

template <class T>
struct spline_solver {
  factorised_band<T> matrix;
  subtract_end_derivatives<T> ends;
  view<const T> given;
};

template <class T, class P>
spline_tables<T, P> tables_for(recipe& passes, const spline_basis& basis, const spline& asked,
                               bool has_derivatives);

/// For lines of `length` points.
template <class T>
factorised_band<T> factorise_spline(recipe& passes, const spline_basis& basis, index length,
                                    bool transposed);

template <class T>
subtract_end_derivatives<T> end_terms_for(recipe& passes, const spline_basis& basis);

template <class T>
void check_shapes_but_for_length(const line_set<T>& lines) {
  const dims& input = lines.input().shape();
  const dims& output = lines.output().shape();
  if (with_extent(input, lines.axis(), 0) != with_extent(output, lines.axis(), 0)) {
    refuse("the input has shape ", to_string(input), " and the output ", to_string(output),
           ", but they may differ only on axis ", lines.axis());
  }
}

/// Calls `use` with a zero of the type in which positions are computed. FP64 positions stay FP64
/// for lines of FP32, since a grid may be many widths of a cell away from 0.
template <class T, class Use>
void with_position_type(const recipe& passes, const coefficients& at, const Use& use) {
  with_arithmetic_type<T>(passes, std::holds_alternative<view<const double>>(at.values()), use);
}

/// Broadcast to `shape`.
template <class P>
view<const P> read_positions(recipe& passes, const coefficients& at, const dims& shape, int axis) {
  const view<const P> given = read<P>(passes, "at", at);
  return broadcast("at", given.rank() == 1 ? along(given, axis, shape.rank()) : given, shape);
}

}  // namespace bkma::detail
