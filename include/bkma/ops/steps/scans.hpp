// The sweeps of cumsum and linear_recurrence.
#pragma once

#include <bkma/ops/recurrence.hpp>
#include <bkma/pattern/step_list.hpp>
#include <bkma/pattern/sweep_step.hpp>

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

template <class T, class Real, direction Way>
using sum_step = sweep_description<running_sum<T, Real>, Way, false>;

template <class T>
using cumsum_steps =
    one_of<sum_step<T, accumulator_t<T>, direction::forward>,
           sum_step<T, accumulator_t<T>, direction::backward>,
           sum_step<T, double, direction::forward>, sum_step<T, double, direction::backward>>;

template <class Real, class Factor, direction Way>
using recurrence_step = sweep_description<affine_recurrence<Real, scale_and_add<Real>>, Way, false,
                                          array_argument<const Factor, role::point_value>>;

/// Factors have the type of the lines, of their sums, or of the work.
template <class T, direction... Ways>
using recurrence_steps =
    one_of<recurrence_step<accumulator_t<T>, T, Ways>...,
           recurrence_step<accumulator_t<T>, accumulator_t<T>, Ways>...,
           recurrence_step<double, T, Ways>..., recurrence_step<double, accumulator_t<T>, Ways>...,
           recurrence_step<double, double, Ways>...>;

template <class T>
using linear_recurrence_steps = recurrence_steps<T, direction::forward, direction::backward>;

}  // namespace bkma::detail
