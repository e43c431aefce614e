// A first-order linear recurrence, as an operator for `sweep`.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// The map from y to scale y + shift.
template <class T>
struct affine {
  T scale;
  T shift;
};

#ifdef BKMA_DETAIL_HIP
// hipcc takes an unmarked guide to be the host's alone.
template <class T>
__host__ __device__ affine(T, T) -> affine<T>;
#else
template <class T>
affine(T, T) -> affine<T>;
#endif

namespace detail {

template <class T, class MapAt>
struct affine_recurrence {
  BKMA_FN T start() const { return T(0); }

  template <class X, class... Operands>
  BKMA_FN affine<T> summarise(const X& x, index i, const Operands&... operands) const {
    auto given = map_at(x, i, operands...);
    return {static_cast<T>(given.scale), static_cast<T>(given.shift)};
  }

  template <class X, class... Operands>
  BKMA_FN X step(T& y, const X& x, index i, const Operands&... operands) const {
    return static_cast<X>(y = advance(y, summarise(x, i, operands...)));
  }

  BKMA_FN T advance(const T& y, const affine<T>& piece) const {
    return piece.scale * y + piece.shift;
  }

  BKMA_FN affine<T> combine(const affine<T>& first, const affine<T>& second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }

  MapAt map_at;
};

}  // namespace detail

/// y[i] = a y[i - 1] + b in the type T, from y = 0, where `map_at(x[i], i, per-point operands...)`
/// returns `affine{a, b}`. Such maps compose, so pieces of one line run in parallel.
template <class T, class MapAt>
auto recurrence(const MapAt& map_at) {
  return detail::affine_recurrence<T, MapAt>{map_at};
}

}  // namespace bkma
