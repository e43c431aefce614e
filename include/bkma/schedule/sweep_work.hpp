// A sweep as the schedules see it, with the defaults for what its operator leaves out.
#pragma once

#include <bkma/core/planner/request.hpp>
#include <bkma/schedule/operand.hpp>

#include <concepts>

namespace bkma::detail {

template <class T, class Program, class Results, bool Backward>
struct sweep_work {
  using element = T;
  using line_type = line_of<Program, T>;
  using op_type = decltype(line_type::op);
  using operands_type = decltype(std::declval<line_type>().operands_at(0));

  BKMA_DETAIL_INLINE static auto start(const line_type& line,
                                       [[maybe_unused]] const batch<T>& lines,
                                       [[maybe_unused]] index number) {
    if constexpr (starts<op_type, line_info>) {
      return line.op.start(line_info(lines.numbering, lines.sizes.length, number));
    } else {
      static_assert(starts<op_type>, "a sweep operator needs `State start() const`");
      return line.op.start();
    }
  }

  using state = decltype(start(std::declval<line_type>(), std::declval<batch<T>>(), 0));
  static_assert(std::semiregular<state>, "a sweep's State must be default-constructible");

  static constexpr pattern kind = pattern::sweep;

  BKMA_DETAIL_INLINE static T step(const line_type& line, state& carried, const T& x, index i,
                                   const operands_type& operands) {
    return operands.unpack([&](const auto&... each) -> T {
      static_assert(steps<op_type, state&, T, index, decltype(each.get())...>,
                    "a sweep operator needs `T step(State&, T x, bkma::index i, ...) const`, with "
                    "one more parameter for each per_point and point_output operand");
      return line.op.step(carried, x, i, each.get()...);
    });
  }

  template <class... Operands>
  BKMA_DETAIL_INLINE static auto summarise_point(const line_type& line, const T& x, index i,
                                                 Operands&... operands) {
    constexpr bool own_summary = summarises<op_type, T, index, Operands&...>;
    static_assert(own_summary || !names_summarise<op_type>,
                  "`summarise` is const, and takes what `step` does after the state");
    if constexpr (own_summary) {
      return line.op.summarise(x, i, operands...);
    } else if constexpr (!starts<op_type>) {
      static_assert(
          !names_combine<op_type>,
          "an operator whose `start` takes a line_info needs `summarise` beside `combine`");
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

  static constexpr bool combines =
      requires(line_type line, summary piece) { line.op.combine(piece, piece); };
  static constexpr bool closed = requires(line_type line, summary whole) { line.op.close(whole); };
  static_assert(combines || !names_combine<op_type>,
                "`combine` is `Summary combine(Summary, Summary) const`");
  static_assert(closed || !names_close<op_type>, "`close` is `State close(Summary) const`");
  static_assert(advances<op_type, state, summary> || !names_advance<op_type>,
                "`advance` is `State advance(State, Summary) const`");
  static_assert(combines || !closed, "a sweep operator with `close` also needs `combine`");

  /// Adds a point to the end of a piece.
  BKMA_DETAIL_INLINE static void extend(const line_type& line, summary& piece, const T& x, index i,
                                        const operands_type& operands) {
    if constexpr (names_extend<op_type>) {
      operands.unpack([&](const auto&... each) { line.op.extend(piece, x, i, each.get()...); });
    } else {
      piece = line.op.combine(piece, summarise(line, x, i, operands));
    }
  }

  BKMA_DETAIL_INLINE static state advance(const line_type& line, const state& before,
                                          const summary& piece) {
    if constexpr (advances<op_type, state, summary>) {
      return line.op.advance(before, piece);
    } else {
      static_assert(
          std::is_same_v<state, summary>,
          "a sweep operator with `summarise` also needs `State advance(State, Summary) const`");
      return line.op.combine(before, piece);
    }
  }

  /// The state that enters a line whose pieces are `piece(0)` to `piece(count - 1)`.
  BKMA_DETAIL_ANY_CALLER
  template <class Piece>
  BKMA_DETAIL_INLINE static state first_state(const line_type& line,
                                              [[maybe_unused]] const batch<T>& lines,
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
                                 [[maybe_unused]] const batch<T>& lines,
                                 [[maybe_unused]] index number,
                                 [[maybe_unused]] const state& last) const {
    if constexpr (!Results::empty()) {
      results.unpack([&](const auto&... each) { line.op.finish(last, each.on(number)...); });
    } else if constexpr (finishes<op_type, state, line_info>) {
      line.op.finish(last, line_info(lines.numbering, lines.sizes.length, number));
    }
  }

  /// Where the k-th of `count` things in the sweep's order lies.
  template <class I>
  BKMA_DETAIL_INLINE static I place(I k, I count) {
    return Backward ? count - 1 - k : k;
  }

  index table_bytes() const {
    if constexpr (requires { program.op.table_bytes; }) {
      return program.op.table_bytes;
    } else {
      return 0;
    }
  }

  step_needs needs() const {
    return {.kind = kind,
            .line_bytes = sizeof(line_type),
            .point_operands = !operands_type::empty(),
            .state_bytes = sizeof(state),
            .summary_bytes = combines ? index{sizeof(summary)} : 0,
            .closed = closed,
            .table_bytes = table_bytes()};
  }

  Program program;
  Results results;
};

}  // namespace bkma::detail
