// The types of the steps that each built-in operator may add, for the kernel of a chain.
#pragma once

#include <bkma/ops/steps/operators.hpp>
#include <bkma/pattern/for_each_step.hpp>
#include <bkma/pattern/map_step.hpp>
#include <bkma/pattern/step_list.hpp>
#include <bkma/pattern/sweep_step.hpp>

namespace bkma::detail {

template <class T, class Real, bool Activated>
using fir_step =
    map_description<fir<Real, Activated>, boundary<T>, array_argument<const Real, role::whole_line>,
                    array_argument<const Real, role::whole_line>>;

template <class T>
using correlation_steps = one_of<fir_step<T, accumulator_t<T>, false>, fir_step<T, double, false>>;

template <class T>
using depthwise_steps =
    one_of<fir_step<T, accumulator_t<T>, false>, fir_step<T, accumulator_t<T>, true>>;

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

template <class T, direction Way>
using periodic_pole_step = sweep_description<periodic_pole_sweep<T>, Way, false>;

template <class T>
using spline_filter_steps =
    step_list<one_of<periodic_pole_step<T, direction::forward>,
                     sweep_description<turning_pole_sweep<T>, direction::forward, false>>,
              one_of<periodic_pole_step<T, direction::backward>,
                     sweep_description<pole_sweep<T>, direction::backward, false>>>;

/// FP64 shifts have no rests.
template <class T, class Plain, class Fine, role Shifts>
using interpolation_step =
    std::conditional_t<std::is_same_v<T, double>,
                       map_description<Plain, boundary<T>, array_argument<const T, Shifts>>,
                       map_description<Fine, boundary<T>, array_argument<const T, Shifts>,
                                       array_argument<const T, role::whole_line>>>;

template <class T, int Degree, template <class, int> class Weights>
using line_shift_step =
    interpolation_step<T, shift_per_line<T, Degree, Weights>,
                       fine_shift_per_line<T, Degree, Weights>, role::line_value>;

template <class T, int Degree, template <class, int> class Weights>
using point_shift_step =
    interpolation_step<T, shift_per_point<T, Degree, Weights>,
                       fine_shift_per_point<T, Degree, Weights>, role::point_value>;

template <class T, int... Lagrange>
using interpolation_steps =
    one_of<line_shift_step<T, 3, spline_weights>, line_shift_step<T, 5, spline_weights>,
           point_shift_step<T, 3, spline_weights>, point_shift_step<T, 5, spline_weights>,
           line_shift_step<T, Lagrange, lagrange_weights>...,
           point_shift_step<T, Lagrange, lagrange_weights>...>;

/// A periodic spline has one pole or two.
template <class T, direction Way>
using pole_steps =
    one_of<periodic_pole_step<T, Way>, sweep_description<periodic_pole_pair<T>, Way, false>>;

template <class T>
using shift_steps = step_list<pole_steps<T, direction::forward>, pole_steps<T, direction::backward>,
                              interpolation_steps<T, 1, 3, 5, 7>>;

template <class Op>
using forward_step = sweep_description<Op, direction::forward, false>;

template <class T>
using sosfilt_steps =
    one_of<forward_step<filter_pair<T, T>>, forward_step<filter_pair<T, double>>,
           forward_step<filter_cascade<T, T, 2>>, forward_step<filter_cascade<T, double, 2>>,
           forward_step<filter_cascade<T, T, cascade_sections>>,
           forward_step<filter_cascade<T, double, cascade_sections>>>;

template <class T>
using tridiagonal_steps = step_list<sweep_description<eliminate<T>, direction::forward, false>,
                                    sweep_description<substitute<T>, direction::backward, false>,
                                    for_each_description<add_border<T>, true>>;

template <class T, direction Way, int... Bands>
using band_sweeps =
    one_of<sweep_description<band_sweep<T, Bands, Way == direction::forward>, Way, false>...>;

template <class T>
using banded_steps = step_list<band_sweeps<T, direction::forward, 1, 2, widest_swept_band<T>>,
                               band_sweeps<T, direction::backward, 1, 2, widest_swept_band<T>>,
                               for_each_description<close_ring<T>, false, scratch_argument<T>>>;

template <class T>
using spline_solve_steps =
    step_list<for_each_description<subtract_end_derivatives<T>, false,
                                   array_argument<const T, role::whole_line>>,
              banded_steps<T>>;

template <class T, class P, int Degree>
using spline_evaluation = map_description<spline_at_array<T, P, Degree>, boundary_mode,
                                          array_argument<const T, role::whole_line>,
                                          array_argument<const P, role::point_value>>;

/// Positions have the type of the lines, or FP64.
template <class T>
using spline_evaluations = one_of<spline_evaluation<T, T, 1>, spline_evaluation<T, T, 3>,
                                  spline_evaluation<T, T, 5>, spline_evaluation<T, double, 1>,
                                  spline_evaluation<T, double, 3>, spline_evaluation<T, double, 5>>;

template <class T>
using interpolate_steps = step_list<spline_solve_steps<T>, spline_evaluations<T>>;

}  // namespace bkma::detail
