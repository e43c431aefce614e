// A first-order linear recurrence, as an operator for `sweep`.
#pragma once

#include <bkma/core/arithmetic.hpp>

#include <cmath>
#include <limits>
#include <type_traits>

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

/// How affine maps compose, for sweeps whose factors cannot multiply out of the range of T.
template <class T>
struct affine_algebra {
  using piece = affine<T>;

  BKMA_FN T start() const { return T(0); }
  BKMA_FN T advance(const T& y, const piece& run) const { return run.scale * y + run.shift; }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }
};

/// The same for any factors. Their product over a piece can overflow or underflow although the
/// state never does, as when 1.5 multiplies zeros, so it gets an exponent of its own when it must.
template <class T>
struct wide_range_affine_algebra {
  /// The map from y to scale 2^exponent y + shift.
  struct piece {
    T scale;
    T shift;
    int exponent = 0;
  };

  static constexpr T least_normal = std::numeric_limits<T>::min();
  static constexpr T largest = std::numeric_limits<T>::max();
  /// Far past what any state survives, and far from overflowing an int.
  static constexpr int largest_exponent = 1 << 28;

  BKMA_FN T start() const { return T(0); }

  BKMA_FN T advance(const T& y, const piece& run) const {
    if (run.exponent == 0) return run.scale * y + run.shift;
    int exponent = run.exponent;
    const T product = product_of_fractions(run.scale, y, exponent);
    return std::ldexp(product, exponent) + run.shift;
  }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    piece both{second.scale * first.scale, advance(first.shift, second), first.exponent};
    const T size = std::fabs(both.scale);
    if (size < least_normal || size > largest || second.exponent != 0) {
      both.exponent += second.exponent;
      both.scale = product_of_fractions(first.scale, second.scale, both.exponent);
    }
    return both;
  }

  /// The product of a and b without their exponents, which are added to `exponent`.
  BKMA_FN static T product_of_fractions(T a, T b, int& exponent) {
    int of_a = 0;
    int of_b = 0;
    const T product = std::frexp(a, &of_a) * std::frexp(b, &of_b);
    // The exponent of an infinity or a NaN is unspecified.
    if (std::fabs(product) < 1)
      exponent = clamped(exponent + of_a + of_b, -largest_exponent, +largest_exponent);
    return product;
  }
};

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
    y = this->advance(y, summarise(x, i, operands...));
    return static_cast<X>(y);
  }

  MapAt map_at;
  using short_form_of = MapAt;
};

}  // namespace detail

/// y[i] = a y[i - 1] + b in the type T, from y = 0, where `map_at(x[i], i, per-point operands...)`
/// returns `affine{a, b}`. Such maps compose, so pieces of one line run in parallel.
template <class T, class MapAt>
auto recurrence(const MapAt& map_at) {
  return detail::affine_recurrence<T, MapAt>{{}, map_at};
}

}  // namespace bkma
