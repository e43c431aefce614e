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
  static constexpr bool holds_temporary = (detail::holds_temporary<Operands> || ...);
  static_assert(((Operands::kind != role::scratch) && ...), "only for_each takes scratch");

  template <class T>
  auto bind(operand_binder& binder) const {
    using given = decltype(operands);
    using results_type = bound<given, role::line_output>;
    using result_types = decltype(protocol::for_line(std::declval<results_type>()));
    constexpr auto fault =
        protocol::sweep_fault<T, Op>(prepare_types<given>{}, point_types<given>{}, result_types{});
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      auto program = bind_program(binder, op, operands);
      return sweep_work<T, decltype(program), results_type, Way == direction::backward>{
          program, binder.bind<role::line_output>(operands)};
    }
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
