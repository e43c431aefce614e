// A for_each as the schedules see it.
#pragma once

#include <bkma/core/planner/request.hpp>
#include <bkma/schedule/operand.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

/// The element type of a batch whose items are bare numbers, not lines.
struct no_element {};

template <class T, class Op, class Operands>
struct team_work {
  using element = T;
  static constexpr pattern kind = pattern::for_each;

  static constexpr index registers() {
    if constexpr (has_constant_registers<Op>) {
      return Op::registers;
    } else {
      return 256;
    }
  }

  BKMA_DETAIL_ANY_CALLER
  template <class Team>
  BKMA_DETAIL_INLINE void run(Team& team, span<T> line, index number, std::byte* scratch) const {
    if constexpr (std::is_same_v<T, no_element>) {
      call(team, number, number, scratch);
    } else {
      call(team, line, number, scratch);
    }
  }

  template <class Team, class Item>
  BKMA_DETAIL_INLINE void call(Team& team, const Item& item, index number,
                               std::byte* scratch) const {
    operands.unpack([&](const auto&... each) BKMA_DETAIL_MAY_HOLD_BARRIERS {
      op(team, item, each.on(number, scratch)...);
    });
  }

  step_needs needs() const {
    return {.kind = kind, .scratch_bytes = scratch_bytes, .longest_scratch = longest_scratch};
  }

  Op op;
  Operands operands;
  index scratch_bytes;
  index longest_scratch;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
