// A map as a step. See docs/patterns.md.
#pragma once

#include <bkma/kernel/map_work.hpp>
#include <bkma/pattern/step.hpp>

namespace bkma {
namespace detail {

template <class Op, class Boundary, class... Arguments>
struct map_description : plain_step<Arguments...> {
  using base = plain_step<Arguments...>;
  static constexpr pattern kind = pattern::map;
  static constexpr bool reduces = false;
  static_assert(!base::has_role(role::scratch) && !base::has_role(role::line_output),
                "a map takes per_line, whole_line, per_point, neighbours, point_output and "
                "point_update operands");

  template <class T>
  auto bind(trip_binder& binder) const {
    static_assert(
        std::is_constructible_v<boundary<T>, Boundary>,
        "a map's boundary is bkma::periodic, nearest, reflect, mirror or constant(value)");
    constexpr auto fault = BKMA_DETAIL_FAULT(
        protocol::map_fault<T, Op>(typename base::prepare_types{}, typename base::point_types{}));
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      const auto all = this->bind_arguments(binder);
      return map_work<T, typename base::template program_of<Op>>{
          outside,
          {op, pick(all, typename base::line_places{}), pick(all, typename base::point_places{})}};
    }
  }

  Op op;
  Boundary outside;
};

template <class T, class Program>
void describe(const map_work<T, Program>& work, bound_step& step) {
  step.needs.outside = work.outside.mode;
  find_addresses_in_program(work.program, address_finder(step));
}

/// Copies lines, and so converts them if the arrays' types differ.
struct unchanged {
  static constexpr index reach = 0;

  template <class Old>
  BKMA_FN auto operator()(const Old& old, index i) const {
    return old[i];
  }
};

}  // namespace detail

/// A `map` as a step for `run` or `make_plan`. It takes the arguments that follow the lines.
template <class Op, class Boundary, detail::operand_argument... Operands>
auto map_step(const Op& op, const Boundary& outside, const Operands&... operands) {
  return detail::map_description<Op, Boundary, Operands...>{{{{operands}...}}, op, outside};
}

}  // namespace bkma
