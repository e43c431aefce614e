// Turns a run-time degree into a compiled step.
#pragma once

#include <bkma/ops/lagrange.hpp>
#include <bkma/ops/lagrange_shift.hpp>
#include <bkma/pattern/map.hpp>

namespace bkma::detail {

template <template <class, int> class Op, int Degree, class T, class Shifts>
compiled_step<T> compile_degree(const Shifts& shifts, const boundary<T>& outside,
                                double max_shift) {
  const auto step =
      map_step(Op<T, Degree>{.reach = lagrange_reach(Degree, max_shift)}, outside, shifts);
  return compiled_step<T>(
      [step](const queue& on, const line_set<T>& lines, const plan_options& options) {
        return plan_steps<toolchain>(on, lines, options, step);
      });
}

template <template <class, int> class Op, class T, class Shifts>
compiled_step<T> compile_lagrange(const Shifts& shifts, const boundary<T>& outside,
                                  const lagrange_options& options) {
  switch (options.degree) {
    case 1: return compile_degree<Op, 1>(shifts, outside, options.max_shift);
    case 3: return compile_degree<Op, 3>(shifts, outside, options.max_shift);
    case 5: return compile_degree<Op, 5>(shifts, outside, options.max_shift);
    case 7: return compile_degree<Op, 7>(shifts, outside, options.max_shift);
    default: refuse("the Lagrange degree is ", options.degree, ", but must be 1, 3, 5 or 7");
  }
}

}  // namespace bkma::detail
