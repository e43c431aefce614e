// The sweeps of cumsum and linear_recurrence.
#pragma once

#include <bkma/ops/recurrence.hpp>

namespace bkma::detail {

template <class T, class Real>
struct running_sum {
  BKMA_FN Real start() const { return 0; }
  BKMA_FN T step(Real& sum, T x, index /*i*/) const {
    return static_cast<T>(sum += static_cast<Real>(x));
  }
  BKMA_FN Real summarise(T x, index /*i*/) const { return static_cast<Real>(x); }
  BKMA_FN Real combine(Real first, Real second) const { return first + second; }
};

template <class Real>
struct scale_and_add {
  BKMA_FN affine<Real> operator()(auto x, index /*i*/, auto a) const {
    return {static_cast<Real>(a), static_cast<Real>(x)};
  }
};

}  // namespace bkma::detail
