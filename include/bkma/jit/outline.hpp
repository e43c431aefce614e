// What a step that is compiled at run time tells the program that loads it. That program knows none
// of the step's types, and puts its work together as bytes.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/map_work.hpp>
#include <bkma/kernel/step_needs.hpp>
#include <bkma/kernel/sweep_work.hpp>
#include <bkma/protocol/check.hpp>

// NVRTC has no `offsetof`.
#ifdef __CUDACC_RTC__
#define BKMA_DETAIL_OFFSET(Type, member) __INTADDR__(&static_cast<Type*>(nullptr)->member)
#else
#define BKMA_DETAIL_OFFSET(Type, member) __builtin_offsetof(Type, member)
#endif

namespace bkma::detail::jit {

inline constexpr int most_operands = 24;

/// The base of a map's operator whose window the program sets, so that all widths share their code.
struct window_at_run_time {
  index reach = 0;
  index width = 1;
  index offset = 0;
  /// The operator's own numbers then follow with no gap, whatever their alignment.
  index unused = 0;
};

struct outline {
  step_needs needs;
  index work_bytes = 0;
  index work_alignment = 0;
  /// Places in the work. Operands are in the order of the work's members.
  index operator_at = 0;
  index operator_bytes = 0;
  index operands_at[most_operands] = {};
  /// Whether the work is a `fading_sweep`.
  bool fades = false;
  /// The operator starts with a `window_at_run_time`.
  bool takes_window = false;
  /// Where in the work the operator of a sweep has its `fades`, or -1.
  index fades_at = -1;
  team_kind suits = team_kind::any;
};

inline constexpr int operator_alignment = 64;

/// The one constant that the program reads. The operator is as `Op{}` makes it.
template <class Op>
struct image {
  outline step;
  alignas(operator_alignment) Op op;
};

template <class Indices, class... Operands>
constexpr index* place_operands(index* place, [[maybe_unused]] index next,
                                const indexed_tuple<Indices, Operands...>* /*type*/) {
  ((*place = round_up(next, alignof(Operands)), next = *place++ + index{sizeof(Operands)}), ...);
  return place;
}

template <class Operands>
using on_line = decltype(protocol::for_line(std::declval<Operands>()));

template <class Operands>
using at_point = decltype(protocol::for_point(std::declval<Operands>()));

// Each pattern's work, with the checks of its operator. `Lines`, `Points`, `Results` and `Operands`
// are tuples of operands.

template <class T, class Op, class Lines, class Points>
struct checked_map {
  static constexpr auto fault = protocol::map_fault<T, Op>(on_line<Lines>{}, at_point<Points>{});
  using op = Op;
  using work = map_work<T, program<Op, Lines, Points>>;
};

template <class T, class Op, class Lines, class Points, class Results, bool Backward, bool Reduces>
struct checked_sweep {
  static constexpr auto fault = protocol::sweep_fault<T, Op, Reduces>(
      on_line<Lines>{}, at_point<Points>{}, on_line<Results>{});
  using op = Op;
  using work = sweep_work<T, program<Op, Lines, Points>, Results, Backward, Reduces>;
};

template <class T, class Op, class Operands, class Team>
struct checked_for_each {
  static constexpr auto fault = protocol::for_each_fault<T, Op, Team>(on_line<Operands>{});
  using op = Op;
  using work = team_work<T, Op, Operands>;
};

template <class Work, class Op>
constexpr outline outline_of() {
  outline step{needs_of<Work>(Op{}), sizeof(Work), alignof(Work)};
  step.operator_bytes = sizeof(Op);
  step.fades = fading_sweep<Work>;
  if constexpr (requires(const Op* op, const window_at_run_time* base) { base = op; })
    step.takes_window =
        BKMA_DETAIL_OFFSET(Op, unused) == BKMA_DETAIL_OFFSET(window_at_run_time, unused);
  index* next = step.operands_at;
  if constexpr (Work::kind == pattern::for_each) {
    step.suits = Work::suits;
    place_operands(next, BKMA_DETAIL_OFFSET(Work, operands),
                   static_cast<decltype(Work::operands)*>(nullptr));
  } else {
    using Program = decltype(Work::program);
    step.operator_at = BKMA_DETAIL_OFFSET(Work, program);
    next = place_operands(next, step.operator_at + BKMA_DETAIL_OFFSET(Program, line_operands),
                          static_cast<decltype(Program::line_operands)*>(nullptr));
    next = place_operands(next, step.operator_at + BKMA_DETAIL_OFFSET(Program, point_operands),
                          static_cast<decltype(Program::point_operands)*>(nullptr));
    if constexpr (Work::kind == pattern::sweep) {
      if constexpr (declares_fading<Op>)
        step.fades_at = step.operator_at + BKMA_DETAIL_OFFSET(Op, fades);
      place_operands(next, BKMA_DETAIL_OFFSET(Work, results),
                     static_cast<decltype(Work::results)*>(nullptr));
    }
  }
  return step;
}

/// A mistake in the operator gives its one message here.
template <class Checked>
constexpr image<typename Checked::op> image_of() {
  using Op = typename Checked::op;
  if constexpr (Checked::fault != protocol::fault::none) {
    protocol::report<Op, Checked::fault>();
    return {};
  } else {
    static_assert(!holds_table<Op>,
                  "nothing can fill a point_table of an operator that is given as text; pass the "
                  "table as a per_point operand");
    return {outline_of<typename Checked::work, Op>(), Op{}};
  }
}

}  // namespace bkma::detail::jit
