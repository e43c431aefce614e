// What a user's operator may define. These are named concepts because nvcc misjudges a
// requires-expression that is written inside a generic lambda.
#pragma once

#include <bkma/core/fading.hpp>
#include <bkma/core/lookup_table.hpp>
#include <bkma/core/point_table.hpp>
#include <bkma/core/tap_spacing.hpp>
#include <bkma/core/team_size.hpp>

namespace bkma::detail {

template <class Op, class... Arguments>
concept calls = requires(const Op& op, Arguments... arguments) { op(arguments...); };

template <class Op, class... Arguments>
concept prepares = requires(const Op& op, Arguments... arguments) { op.prepare(arguments...); };

template <class Op>
concept names_width = requires(Op op) { op.width; };

template <class Op>
concept names_reach = requires(Op op) { op.reach; };

template <class Op>
concept has_offset = requires(const Op& op) { index{op.offset}; };

template <class Op>
concept names_table_bytes = requires(Op op) { op.table_bytes; };

// These four are known by their types, so that an operator may use the names for its own ends.
template <class Op>
concept declares_fading = std::is_same_v<std::remove_const_t<decltype(Op::fades)>, fading>;

template <class Op>
concept spaces_taps = std::is_same_v<std::remove_const_t<decltype(Op::spacing)>, tap_spacing>;

template <class Op>
concept sizes_team = std::is_same_v<std::remove_const_t<decltype(Op::members)>, team_size>;

template <class Op>
concept counts_touched_points =
    std::is_same_v<std::remove_const_t<decltype(Op::touches)>, point_count>;

template <class Op>
concept looks_up =
    std::is_same_v<std::remove_const_t<decltype(Op::table)>,
                   lookup_table<std::remove_cvref_t<decltype(*std::declval<Op>().table.data)>>>;

template <class Table>
inline constexpr bool is_point_table = false;

template <class V>
inline constexpr bool is_point_table<point_table<V>> = true;

template <class Op>
concept holds_table = is_point_table<decltype(Op::table)>;

template <class Op, class State>
concept tests_state = requires(const Op& op, const State& state) { bool{op.is_finite(state)}; };

template <class Op>
concept has_constant_width = std::is_pointer_v<decltype(&Op::width)> &&
                             requires { typename std::integral_constant<index, Op::width>; };

template <class Op>
concept has_constant_reach = std::is_pointer_v<decltype(&Op::reach)> &&
                             requires { typename std::integral_constant<index, Op::reach>; };

template <class Op>
concept has_constant_registers = std::is_pointer_v<decltype(&Op::registers)> && requires {
  typename std::integral_constant<index, Op::registers>;
};

template <class Op, class... Arguments>
concept summarises = requires(const Op& op, Arguments... arguments) { op.summarise(arguments...); };

template <class Op, class... Arguments>
concept extends = requires(const Op& op, Arguments... arguments) { op.extend(arguments...); };

template <class Op>
concept weighs = requires(const Op& op) { op.weight(index{0}); };

template <class Op, class... Arguments>
concept starts = requires(const Op& op, Arguments... arguments) { op.start(arguments...); };

template <class Op, class... Arguments>
concept finishes = requires(const Op& op, Arguments... arguments) { op.finish(arguments...); };

template <class Op, class State, class Summary>
concept advances = requires(const Op& op, State state, Summary piece) { op.advance(state, piece); };

template <class Op, class Summary>
concept combines_pieces = requires(const Op& op, Summary piece) { op.combine(piece, piece); };

template <class Op, class Summary>
concept closes = requires(const Op& op, Summary whole) { op.close(whole); };

}  // namespace bkma::detail
