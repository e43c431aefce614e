// A sweep as the schedules see it, with the defaults for what its operator leaves out.
#pragma once

#include <bkma/float16.hpp>
#include <bkma/kernel/overlap.hpp>
#include <bkma/kernel/program.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

/// A reduce is a sweep that `Reduces`: its `step` returns nothing, and the line stays as it is.
template <class T, class Program, class Results, bool Backward, bool Reduces = false>
struct sweep_work {
  using element = T;
  using line_type = line_of<Program>;
  using op_type = decltype(line_type::op);
  using operands_type = decltype(std::declval<line_type>().operands_at(0));

  BKMA_DETAIL_INLINE static auto start(const line_type& line, [[maybe_unused]] const batch& lines,
                                       [[maybe_unused]] index number) {
    if constexpr (starts<op_type, line_info>) {
      return line.op.start(info_of(lines, number));
    } else {
      return line.op.start();
    }
  }

  using state = decltype(start(std::declval<line_type>(), std::declval<batch>(), 0));

  static constexpr pattern kind = pattern::sweep;
  static constexpr bool reduces = Reduces;
  static constexpr bool is_backward = Backward;

  BKMA_DETAIL_INLINE static T step(const line_type& line, state& carried, const T& x, index i,
                                   const operands_type& operands) {
    return operands.unpack([&](const auto&... each) -> T {
      if constexpr (Reduces) {
        line.op.step(carried, x, i, each.get()...);
        return x;
      } else {
        T result = line.op.step(carried, x, i, each.get()...);
        (each.commit(), ...);
        return result;
      }
    });
  }

  template <class... Operands>
  BKMA_DETAIL_INLINE static auto summarise_point(const line_type& line, const T& x, index i,
                                                 Operands&... operands) {
    if constexpr (summarises<op_type, const T&, index, Operands&...>) {
      return line.op.summarise(x, i, operands...);
    } else if constexpr (!starts<op_type>) {
      return state{};
    } else {
      state alone = line.op.start();
      line.op.step(alone, x, i, operands...);
      return alone;
    }
  }

  BKMA_DETAIL_INLINE static auto summarise(const line_type& line, const T& x, index i,
                                           const operands_type& operands) {
    return operands.unpack(
        [&](const auto&... each) { return summarise_point(line, x, i, each.get()...); });
  }

  using summary = decltype(summarise(std::declval<line_type>(), std::declval<T>(), 0,
                                     std::declval<operands_type>()));

  static constexpr bool combines = combines_pieces<op_type, summary>;
  static constexpr bool closed = closes<op_type, summary>;

  template <class... Operands>
  BKMA_DETAIL_INLINE static void extend_piece(const line_type& line, summary& piece, const T& x,
                                              index i, Operands&... operands) {
    if constexpr (extends<op_type, summary&, const T&, index, Operands&...>) {
      line.op.extend(piece, x, i, operands...);
    } else if constexpr (Reduces && !summarises<op_type, const T&, index, Operands&...>) {
      // A piece's summary is then the state that it leaves from the start.
      line.op.step(piece, x, i, operands...);
    } else {
      piece = line.op.combine(piece, summarise_point(line, x, i, operands...));
    }
  }

  /// Adds a point to the end of a piece.
  BKMA_DETAIL_INLINE static void extend(const line_type& line, summary& piece, const T& x, index i,
                                        const operands_type& operands) {
    operands.unpack([&](const auto&... each) { extend_piece(line, piece, x, i, each.get()...); });
  }

  BKMA_DETAIL_INLINE static state advance(const line_type& line, const state& before,
                                          const summary& piece) {
    if constexpr (advances<op_type, state, summary>) {
      return line.op.advance(before, piece);
    } else {
      return line.op.combine(before, piece);
    }
  }

  /// The state that enters a line whose pieces are `piece(0)` to `piece(count - 1)`.
  BKMA_DETAIL_ANY_CALLER
  template <class Piece>
  BKMA_DETAIL_INLINE static state first_state(const line_type& line,
                                              [[maybe_unused]] const batch& lines,
                                              [[maybe_unused]] index number,
                                              [[maybe_unused]] index count,
                                              [[maybe_unused]] const Piece& piece) {
    if constexpr (closed) {
      summary whole = piece(0);
      for (index k = 1; k < count; ++k) whole = line.op.combine(whole, piece(k));
      return line.op.close(whole);
    } else {
      return start(line, lines, number);
    }
  }

  BKMA_DETAIL_INLINE void finish([[maybe_unused]] const line_type& line,
                                 [[maybe_unused]] const batch& lines, [[maybe_unused]] index number,
                                 [[maybe_unused]] const state& last) const {
    if constexpr (!Results::empty()) {
      results.unpack([&](const auto&... each) {
        line.op.finish(last, each.on(lines.first_line + number, {})...);
      });
    } else if constexpr (finishes<op_type, state, line_info>) {
      line.op.finish(last, info_of(lines, number));
    }
  }

  /// An operator with a `prepare` may keep what it likes of its table, so that stays where it is.
  static constexpr bool has_table = holds_table<decltype(Program::op)> && !Program::has_prepare;
  static constexpr bool finishes_lines = !Results::empty() || finishes<op_type, state, line_info>;

  /// Parts of a line may warm up on an overlap. That steps through some points twice, and leaves no
  /// part with the state of the whole line.
  static constexpr bool fades = declares_fading<decltype(Program::op)> && !Program::writes_points &&
                                !finishes_lines && std::is_floating_point_v<accumulator_t<T>>;

  BKMA_DETAIL_INLINE static bool is_finite([[maybe_unused]] const line_type& line,
                                           const state& carried) {
    if constexpr (std::is_floating_point_v<state>) {
      return std::isfinite(carried);
    } else {
      static_assert(tests_state<op_type, state>,
                    "a sweep that fades needs `bool is_finite(State) const`, unless its state is a "
                    "floating-point number");
      return line.op.is_finite(carried);
    }
  }

  /// Where the k-th of `count` things in the sweep's order lies.
  template <class I>
  BKMA_DETAIL_INLINE static I place(I k, I count) {
    return Backward ? count - 1 - k : k;
  }

  BKMA_DETAIL_INLINE sweep_work<T, Program, Results, false, Reduces> as_forward() const {
    return {program, results};
  }

  Program program;
  Results results;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
