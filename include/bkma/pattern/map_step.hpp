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
    constexpr auto fault =
        protocol::map_fault<T, Op>(typename base::prepare_types{}, typename base::point_types{});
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

/// How a map's operator reads its line.
struct map_window {
  bool has_reach;
  bool has_width;
  index reach;
  index width;
  bool weighted;
  boundary_mode mode;
  index element_bytes;
};

/// Returns the boundary values that the map needs on each side of a whole line.
BKMA_DETAIL_RARE index checked_margin(const map_window& window) {
  constexpr index longest = index{1} << 40;
  const auto [has_reach, has_width, reach, width, weighted, mode, element_bytes] = window;
  if (reach < (has_reach && !has_width ? 0 : unbounded) || reach > longest)
    refuse("the operator's reach is ", reach, ", which is not between 0 and 2^40");
  if (has_width && (width < 1 || width > 2 * (reach == unbounded ? longest : reach) + 1))
    refuse("the operator's window has width ", width, ", which is empty or exceeds its reach");
  const bool windowed = has_width || has_reach;
  if (weighted || (windowed && turns_round(mode))) {
    if (reach == unbounded) {
      refuse(
          "an operator with a `width` needs a bounded reach if it has a `weight`, or if its "
          "boundary is reflect or mirror");
    }
    return reach;
  }
  // The windows of a few neighbouring points may be read as one. If periodic, that can be moved by
  // whole periods until it hangs out by half its width at most.
  const index block = windowed ? width + tuning::gpu::map_block_points(element_bytes) - 1 : 0;
  if (mode == periodic) return block / 2;
  return reach == unbounded ? block : lesser(block, reach);
}

template <class T, class Program>
void describe(const map_work<T, Program>& work, bound_step& step) {
  using Work = map_work<T, Program>;
  step.needs.kind = pattern::map;
  step.needs.line_bytes = sizeof(typename Work::line_type);
  step.needs.point_operands = !decltype(Work::line_type::point_operands)::empty();
  step.needs.reach = work.reach();
  step.needs.fixed_window = Work::windowed && Work::fixed_offset;
  step.needs.weighted = Work::weighted;
  step.needs.outside = work.outside.mode;
  step.needs.margin = checked_margin({Work::has_reach, Work::has_width, work.reach(), work.width(),
                                      Work::weighted, work.outside.mode, sizeof(T)});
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

template <class Op, class Boundary, detail::operand_argument... Operands>
auto map_step(const Op& op, const Boundary& outside, const Operands&... operands) {
  return detail::map_description<Op, Boundary, Operands...>{{{{operands}...}}, op, outside};
}

}  // namespace bkma
