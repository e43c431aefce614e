// A for_each as a step. See docs/patterns.md.
#pragma once

#include <bkma/kernel/cpu/for_each.hpp>
#include <bkma/pattern/step.hpp>

namespace bkma {
namespace detail {

template <class Op, bool Vectorised, class... Arguments>
struct for_each_description : plain_step<Arguments...> {
  using all_operands = typename plain_step<Arguments...>::all_operands;
  static constexpr pattern kind = pattern::for_each;
  static constexpr bool reduces = false;

  template <class T>
  auto bind(trip_binder& binder) const {
    constexpr auto fault = BKMA_DETAIL_FAULT(protocol::for_each_fault<T, Op, cpu::solo_team<16>>(
        decltype(protocol::for_line(std::declval<all_operands>())){}));
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      return team_work<T, Op, all_operands, Vectorised>{op, this->bind_arguments(binder)};
    }
  }

  Op op;
};

template <class T, class Op, class Operands, bool Vectorised>
void describe(const team_work<T, Op, Operands, Vectorised>& work, bound_step& step) {
  const address_finder finder(step);
  finder.find_in_operator(work.op);
  finder(work.operands);
}

/// For work that is too little to be worth compiling for each of the CPU's instruction sets.
template <class Op, operand_argument... Operands>
auto minor_step(const Op& op, const Operands&... operands) {
  return for_each_description<Op, false, Operands...>{{{{operands}...}}, op};
}

}  // namespace detail

/// Stands in for the lines of a `for_each` that has no array to go through. Each team gets one of
/// the numbers 0 to `count - 1`. To operands, the items are lines with no points, of an array of
/// shape (count, 0).
BKMA_DETAIL_RARE line_set<detail::no_element> items(index count) {
  // Nothing is ever read here, but addresses are computed from it.
  static constinit detail::no_element nowhere;
  const view all(&nowhere, {count, 0}, {0, 0});
  return {all, all, 1};
}

/// A `for_each` as a step for `run` or `make_plan`. It takes the arguments that follow the lines.
template <class Op, detail::operand_argument... Operands>
auto for_each_step(const Op& op, const Operands&... operands) {
  return detail::for_each_description<Op, true, Operands...>{{{{operands}...}}, op};
}

}  // namespace bkma
