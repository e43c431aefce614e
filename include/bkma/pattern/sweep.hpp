// sweep: a state is carried along each line. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>

namespace bkma {

enum class direction : std::uint8_t { forward, backward };

inline constexpr direction forward = direction::forward;
inline constexpr direction backward = direction::backward;

namespace detail {

template <class Op, class... Operands>
struct sweep_description {
  using is_step = void;
  static_assert(((Operands::kind != role::scratch) && ...), "only for_each takes scratch");

  template <class T>
  auto bind(operand_binder& binder) const {
    auto program = bind_program(binder, op, operands);
    auto results = binder.bind<role::line_output>(operands);
    return sweep_work<T, decltype(program), decltype(results)>{program, results, way == backward};
  }

  Op op;
  direction way;
  std::tuple<Operands...> operands;
};

}  // namespace detail

template <class Op, detail::operand_argument... Operands>
auto sweep_step(const Op& op, direction way, const Operands&... operands) {
  return detail::sweep_description<Op, Operands...>{op, way, {operands...}};
}

inline namespace BKMA_DETAIL_ABI {

template <class T, class Op, detail::operand_argument... Operands>
void sweep(const queue& on, const line_set<T>& lines, const Op& op, direction way, const Operands&... operands) {
  run(on, lines, sweep_step(op, way, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
