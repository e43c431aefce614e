// A first-order linear recurrence, as an operator for `sweep`.
#pragma once

#include <bkma/ops/wide_range_affine.hpp>

namespace bkma {

namespace detail {

template <class T, class MapAt>
struct affine_recurrence : std::conditional_t<std::is_floating_point_v<T>,
                                              wide_range_affine_algebra<T>, affine_algebra<T>> {
  template <class X, class... Operands>
  BKMA_FN auto summarise(const X& x, index i, const Operands&... operands) const {
    auto given = map_at(x, i, operands...);
    return
        typename affine_recurrence::piece{static_cast<T>(given.scale), static_cast<T>(given.shift)};
  }

  template <class X, class... Operands>
  BKMA_FN X step(T& y, const X& x, index i, const Operands&... operands) const {
    auto own = summarise(x, i, operands...);
    y = own.scale * y + own.shift;
    return static_cast<X>(y);
  }

  MapAt map_at;
  using short_form_of = MapAt;
};

}  // namespace detail

/// An operator for `sweep` that computes `y[i] = a * y[i - 1] + b` in the type `T`, from y = 0.
/// `map_at(x, i, values...)` takes a point's old value, its position and its per-point operands,
/// and returns `bkma::affine{a, b}`.
///
/// Such functions compose, so the pieces of one line run in parallel. See
/// docs/patterns.md#short-forms.
template <class T, class MapAt>
auto recurrence(const MapAt& map_at) {
  return detail::affine_recurrence<T, MapAt>{{}, map_at};
}

}  // namespace bkma
