// What a user's operator may define. These are named concepts because nvcc misjudges a
// requires-expression that is written inside a generic lambda.
#pragma once

#include <bkma/core/config.hpp>

#include <type_traits>

namespace bkma::detail {

template <class Op, class... Arguments>
concept calls = requires(const Op& op, Arguments... arguments) { op(arguments...); };

template <class Op, class... Arguments>
concept prepares = requires(const Op& op, Arguments... arguments) { op.prepare(arguments...); };

template <class Op, class... Arguments>
concept specialises = requires(const Op& op, Arguments... arguments) { op.at(arguments...); };

template <class Op>
concept names_width = requires(Op op) { op.width; };

template <class Op>
concept has_constant_width = std::is_pointer_v<decltype(&Op::width)> &&
                             requires { typename std::integral_constant<index, Op::width>; };

template <class Op>
concept has_constant_reach = std::is_pointer_v<decltype(&Op::reach)> &&
                             requires { typename std::integral_constant<index, Op::reach>; };

// A function that is there but cannot be called must be an error, not a quiet default.
template <class Op>
concept names_close = requires { &std::remove_cvref_t<Op>::close; };

template <class Op>
concept names_combine = requires { &std::remove_cvref_t<Op>::combine; };

template <class Op>
concept names_summarise = requires { &std::remove_cvref_t<Op>::summarise; };

template <class Op>
concept names_advance = requires { &std::remove_cvref_t<Op>::advance; };

template <class Op>
concept names_finish = requires { &std::remove_cvref_t<Op>::finish; };

template <class Op>
concept names_extend = requires { &std::remove_cvref_t<Op>::extend; };

template <class Op>
concept names_prepare = requires { &Op::prepare; };

template <class Op, class... Arguments>
concept steps = requires(const Op& op, Arguments... arguments) { op.step(arguments...); };

template <class Op, class... Arguments>
concept summarises = requires(const Op& op, Arguments... arguments) { op.summarise(arguments...); };

template <class Op>
concept weighs = requires(const Op& op) { op.weight(index{0}); };

template <class Op, class... Arguments>
concept starts = requires(const Op& op, Arguments... arguments) { op.start(arguments...); };

template <class Op, class... Arguments>
concept finishes = requires(const Op& op, Arguments... arguments) { op.finish(arguments...); };

template <class Op, class State, class Summary>
concept advances = requires(const Op& op, State state, Summary piece) { op.advance(state, piece); };

}  // namespace bkma::detail
