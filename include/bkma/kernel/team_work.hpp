// A for_each as the schedules see it.
#pragma once

#include <bkma/kernel/program.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma {

/// The teams that a `for_each` operator is written for, as its member
/// `static constexpr bkma::team_kind suits`. It is not compiled for the other kind.
enum class team_kind : std::uint8_t {
  /// The operator runs on CPUs and GPUs. This is the default.
  any,
  /// It runs on CPUs only, where a team is one thread with SIMD lanes.
  solo,
  /// It runs on GPUs only, where a team is many threads with many registers each.
  wide
};

}  // namespace bkma

namespace bkma::detail {

template <class Op>
concept names_suited_teams = std::is_same_v<decltype(Op::suits), const team_kind>;

template <class Op>
constexpr team_kind suited_teams() {
  if constexpr (names_suited_teams<Op>) {
    return Op::suits;
  } else {
    return team_kind::any;
  }
}

/// Whether an operator that `suits` those teams can run on a GPU's, or else on a CPU's.
constexpr bool runs_on(team_kind suits, bool gpu) {
  return suits == team_kind::any || (suits == team_kind::wide) == gpu;
}

template <class Operands>
inline constexpr bool takes_scratch = false;

template <class T>
inline constexpr bool takes_scratch<scratch_operand<T>> = true;

template <class Indices, class... Operands>
inline constexpr bool takes_scratch<indexed_tuple<Indices, Operands...>> =
    (takes_scratch<Operands> || ...);

/// The element type of a batch whose items are bare numbers, not lines.
struct no_element {};

/// Unless `Vectorised`, the CPU's code is compiled for its plainest instruction set alone.
template <class T, class Op, class Operands, bool Vectorised = true>
struct team_work {
  using element = T;
  static constexpr pattern kind = pattern::for_each;
  static constexpr bool vectorised = Vectorised;
  static constexpr bool has_scratch = takes_scratch<Operands>;
  static constexpr team_kind suits = suited_teams<Op>();

  static constexpr index registers() {
    if constexpr (has_constant_registers<Op>) {
      return Op::registers;
    } else {
      return 256;
    }
  }

  BKMA_DETAIL_ANY_CALLER
  template <class Team>
  BKMA_DETAIL_INLINE void run(Team& team, span<T> values, const batch& lines, index line,
                              const line_memory& memory) const {
    const index number = lines.first_line + line;
    if constexpr (std::is_same_v<T, no_element>) {
      call(team, number, number, memory);
    } else {
      call(team, values, number, memory);
    }
  }

  template <class Team, class Item>
  BKMA_DETAIL_INLINE void call(Team& team, const Item& item, index number,
                               const line_memory& memory) const {
    operands.unpack([&](const auto&... each) BKMA_DETAIL_MAY_HOLD_BARRIERS {
      op(team, item, each.on(number, memory)...);
    });
  }

  Op op;
  Operands operands;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
