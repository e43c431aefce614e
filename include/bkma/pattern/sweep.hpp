// sweep: a state is carried along each line. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>

namespace bkma {

enum class direction : std::uint8_t { forward, backward };

/// The direction is part of the type, so that a sweep's addresses advance by a constant.
template <direction Way>
struct direction_tag {};

inline constexpr direction_tag<direction::forward> forward;
inline constexpr direction_tag<direction::backward> backward;

namespace detail {

template <class Op, direction Way, class... Operands>
struct sweep_description {
  using is_step = void;
  static_assert(((Operands::kind != role::scratch) && ...), "only for_each takes scratch");

  template <class T>
  auto bind(operand_binder& binder) const {
    auto program = bind_program(binder, op, operands);
    auto results = binder.bind<role::line_output>(operands);
    return sweep_work<T, decltype(program), decltype(results), Way == direction::backward>{program,
                                                                                           results};
  }

  Op op;
  std::tuple<Operands...> operands;
};

}  // namespace detail

template <class Op, direction Way, detail::operand_argument... Operands>
auto sweep_step(const Op& op, direction_tag<Way> /*way*/, const Operands&... operands) {
  return detail::sweep_description<Op, Way, Operands...>{op, {operands...}};
}

inline namespace BKMA_DETAIL_ABI {

template <class T, class Op, direction Way, detail::operand_argument... Operands>
void sweep(const queue& on, const line_set<T>& lines, const Op& op, direction_tag<Way> way,
           const Operands&... operands) {
  run(on, lines, sweep_step(op, way, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
