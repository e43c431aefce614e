// for_each: a team works on each item, in phases, with scratch. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>

namespace bkma {
namespace detail {

template <class Op, class... Operands>
struct for_each_description {
  using is_step = void;
  static constexpr bool holds_temporary = (detail::holds_temporary<Operands> || ...);

  template <class T>
  auto bind(operand_binder& binder) const {
    auto given = binder.bind<Operands::kind...>(operands);
    constexpr auto fault =
        protocol::for_each_fault<T, Op, cpu::solo_team<16>>(decltype(protocol::for_line(given)){});
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      return team_work<T, Op, decltype(given)>{op, given, binder.take_scratch_bytes(),
                                               binder.take_longest_scratch()};
    }
  }

  Op op;
  std::tuple<Operands...> operands;
};

}  // namespace detail

/// A batch whose items are the numbers 0 to count - 1: lines with no points, of shape (count, 0).
inline line_set<detail::no_element> items(index count) {
  // Nothing is ever read here, but addresses are computed from it.
  static constinit detail::no_element nowhere;
  return lines(view(&nowhere, {count, 0}, {0, 0}), 1);
}

template <class Op, detail::operand_argument... Operands>
auto for_each_step(const Op& op, const Operands&... operands) {
  return detail::for_each_description<Op, Operands...>{op, {operands...}};
}

inline namespace BKMA_DETAIL_ABI {

template <class T, class Op, detail::operand_argument... Operands>
void for_each(const queue& on, const line_set<T>& lines, const Op& op,
              const Operands&... operands) {
  run(on, lines, for_each_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
