// map: each point's new value is a function of the line's old values. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>

namespace bkma {
namespace detail {

template <class Op, class Boundary, class... Operands>
struct map_description {
  using is_step = void;
  static constexpr bool holds_temporary = (detail::holds_temporary<Operands> || ...);
  static_assert((!operand_binder::is_any<role::scratch, role::line_output>(Operands::kind) && ...),
                "a map takes per_line, whole_line, per_point and point_output operands");

  template <class T>
  auto bind(operand_binder& binder) const {
    static_assert(
        std::is_constructible_v<boundary<T>, Boundary>,
        "a map's boundary is bkma::periodic, nearest, reflect, mirror or constant(value)");
    using given = decltype(operands);
    constexpr auto fault = protocol::map_fault<T, Op>(prepare_types<given>{}, point_types<given>{});
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      const auto program = bind_program(binder, op, operands);
      return map_work<T, std::remove_const_t<decltype(program)>>{program, outside};
    }
  }

  Op op;
  Boundary outside;
  std::tuple<Operands...> operands;
};

}  // namespace detail

template <class Op, class Boundary, detail::operand_argument... Operands>
auto map_step(const Op& op, const Boundary& outside, const Operands&... operands) {
  return detail::map_description<Op, Boundary, Operands...>{op, outside, {operands...}};
}

inline namespace BKMA_DETAIL_ABI {

template <class T, class Op, class Boundary, detail::operand_argument... Operands>
void map(const queue& on, const line_set<T>& lines, const Op& op, const Boundary& outside,
         const Operands&... operands) {
  run(on, lines, map_step(op, outside, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
