// Maps of the form y -> a y + b, from which every first-order linear sweep is made.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// The function from y to `scale * y + shift`. The function that you give to `recurrence` returns
/// one for each point, as `bkma::affine{a, b}`.
template <class T>
struct affine {
  /// Applies the function to `y`.
  BKMA_FN T operator()(const T& y) const { return scale * y + shift; }

  /// The factor of y.
  T scale;
  /// What is added to the product.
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

/// The one function that applies `first` and then `second`.
template <class T>
BKMA_FN affine<T> compose(const affine<T>& first, const affine<T>& second) {
  return {second.scale * first.scale, second(first.shift)};
}

namespace detail {

/// For sweeps whose factors cannot multiply out of the range of T.
template <class T>
struct affine_algebra {
  using piece = affine<T>;

  BKMA_FN T start() const { return T(0); }
  BKMA_FN T advance(const T& y, const piece& run) const { return run(y); }
  BKMA_FN piece combine(const piece& first, const piece& second) const {
    return bkma::compose(first, second);
  }
};

}  // namespace detail
}  // namespace bkma
