// Holds an operator to the protocol of docs/patterns.md before any schedule sees it, so that a
// mistake gives one message, and nothing that the operator declares is passed over.
#pragma once

#include <bkma/kernel/operand.hpp>
#include <bkma/kernel/team_work.hpp>
#include <bkma/protocol/probes.hpp>

namespace bkma::detail::protocol {

// Before CUDA 12.8, nvcc's device pass aborts on these checks. Its host pass still makes them.
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1208
#define BKMA_DETAIL_FAULT(...) protocol::fault::none
#else
#define BKMA_DETAIL_FAULT(...) __VA_ARGS__
#endif

/// Takes what an operand gives for a line.
template <class OnLine>
struct line_argument : std::type_identity<OnLine> {};

template <class T>
struct line_argument<T&> : std::conditional<std::is_const_v<T>, T&, written<T>> {};

template <class OnLine>
using point_argument = line_argument<decltype(fetch(std::declval<OnLine>(), 0).get())>;

/// What an operator's functions are given for these operands: for a line, and for one point.
template <class Indices, class... Operands>
types<typename line_argument<on_line_t<Operands>>::type...> for_line(
    indexed_tuple<Indices, Operands...>);

template <class Indices, class... Operands>
types<typename point_argument<on_line_t<Operands>>::type...> for_point(
    indexed_tuple<Indices, Operands...>);

template <class Op, class... Operands>
auto line_operator(types<Operands...> /*operands*/) {
  if constexpr (callable<prepare_fn, Op, line_info&, Operands...>) {
    return std::type_identity<result<prepare_fn, Op, line_info&, Operands...>>{};
  } else if constexpr (sizeof...(Operands) > 0 || declares_prepare<Op>) {
    return std::type_identity<void>{};
  } else {
    return std::type_identity<Op>{};
  }
}

/// What `prepare` returns, or the operator if it has none; void if `prepare` is wrong.
template <class Op, class Operands>
using line_operator_t = typename decltype(line_operator<Op>(Operands{}))::type;

template <class Op>
concept has_reach_function = std::is_member_function_pointer_v<decltype(&Op::reach)> ||
                             std::is_function_v<decltype(Op::reach)>;

template <class Op>
concept has_width_function = std::is_member_function_pointer_v<decltype(&Op::width)> ||
                             std::is_function_v<decltype(Op::width)>;

template <class Op>
concept has_weight_function = std::is_member_function_pointer_v<decltype(&Op::weight)>;

template <class Op, class... Arguments>
concept gives_offset =
    callable<at_fn, Op, Arguments...> && has_offset<result<at_fn, Op, Arguments...>>;

/// Without an offset, a function called `width` is only the operator's own helper.
template <class Op, class Line, class... Points>
concept has_size_function =
    has_reach_function<Op> ||
    (has_width_function<Op> && (has_offset<Line> || gives_offset<Line, index, Points...>));

template <class T, class Op, class Old, class... Points>
constexpr fault point_fault() {
  if constexpr (returns<T, call_fn, Op, const Old&, index, passed_t<Points>...>) {
    return parameter_fault<call_fn, Op, const Old&, position, Points...>();
  } else {
    return has_weight_function<Op> ? fault::weight : fault::map_call;
  }
}

template <class T, class Sum, class Op>
concept finishes_sum = requires(const Op& op, Sum sum) { static_cast<T>(op.finish(sum)); };

template <class T, class Line>
constexpr bool combines_window() {
  if constexpr (starts<Line> && summarises<Line, T>) {
    using summary = decltype(std::declval<const Line&>().start());
    return std::is_same_v<decltype(std::declval<const Line&>().summarise(std::declval<T>())),
                          summary> &&
           combines_pieces<Line, summary> && finishes<Line, summary>;
  } else {
    return false;
  }
}

template <class T, class Op, class Line>
constexpr fault weighted_fault() {
  using sum = result<weight_fn, Line, index>;
  if constexpr (std::is_void_v<sum>) {
    return fault::weight;
  } else {
    return first_of({
        fault_if(std::is_integral_v<sum> && std::is_floating_point_v<T>, fault::whole_weights),
        fault_if(declares_start<Line> && !returns<sum, start_fn, Line>, fault::sum_start),
        fault_if(declares_finish<Line> && !finishes_sum<T, sum, Line>, fault::sum_finish),
        parameter_fault<finish_fn, Line, sum&>(),
        fault_if((declares_start<Op> && !declares_start<Line>) ||
                     (declares_finish<Op> && !declares_finish<Line>),
                 fault::beside_prepare),
    });
  }
}

template <class T, class Op, class Line, class... Points>
constexpr fault map_line_fault(types<Points...> /*points*/) {
  using old = window_on_line<T>;
  if constexpr (has_size_function<Op, Line, passed_t<Points>...>) {
    return fault::size_is_function;
  } else if constexpr (!names_width<Op> && names_width<Line>) {
    return fault::width_in_line;
  } else if constexpr (weighs<Line>) {
    return names_width<Op> && has_offset<Line> && sizeof...(Points) == 0
               ? weighted_fault<T, Op, Line>()
               : fault::weight;
  } else if constexpr (summarises<Line, T>) {
    return fault_if(!(names_width<Op> && has_offset<Line> && sizeof...(Points) == 0 &&
                      combines_window<T, Line>()),
                    fault::combined_window);
  } else if constexpr (!names_width<Op>) {
    using whole = std::conditional_t<names_reach<Op>, window<T, index>, line<T>>;
    return point_fault<T, Line, whole, Points...>();
  } else if constexpr (!gives_offset<Line, index, passed_t<Points>...>) {
    if constexpr (has_offset<Line>) return point_fault<T, Line, old, Points...>();
    return fault::no_offset;
  } else if constexpr (has_offset<Line>) {
    return fault::offset_and_at;
  } else {
    return first_of({parameter_fault<at_fn, Line, position, Points...>(),
                     point_fault<T, result<at_fn, Line, index, passed_t<Points>...>, old>()});
  }
}

/// A short form hands its arguments on to the user's function.
template <class Op, class... Arguments>
constexpr fault short_form_fault(types<Arguments...> /*arguments*/) {
  if constexpr (requires { typename Op::short_form_of; }) {
    using function = typename Op::short_form_of;
    return callable<call_fn, function, passed_t<Arguments>...>
               ? parameter_fault<call_fn, function, Arguments...>()
               : fault::short_form;
  } else {
    return fault::none;
  }
}

template <class T, class Op, class... Lines, class Points>
constexpr fault map_fault(types<Lines...> /*lines*/, Points points) {
  constexpr fault of_function = short_form_fault<Op>(types<std::remove_cvref_t<Lines>&...>{});
  if constexpr (of_function != fault::none) {
    return of_function;
  } else if constexpr (std::is_void_v<line_operator_t<Op, types<Lines...>>>) {
    return fault::prepare;
  } else {
    return first_of({parameter_fault<prepare_fn, Op, line_info&, Lines...>(),
                     map_line_fault<T, Op, line_operator_t<Op, types<Lines...>>>(points)});
  }
}

template <class Op, class Result, class State, class... Outputs>
  requires(sizeof...(Outputs) > 0 &&
           ((!std::is_const_v<Outputs> && !std::is_same_v<Outputs, line_info>) && ...))
void only_writes_outputs(Result (Op::*)(State, Outputs&...) const);

/// Its `finish` is for calls that give a line_output. A call with none loses nothing without it.
template <class Op>
concept finish_is_for_outputs = requires { only_writes_outputs(&Op::finish); };

template <class Op, class State, class... Results>
constexpr fault finish_fault(types<Results...> /*results*/) {
  if constexpr (sizeof...(Results) > 0) {
    return callable<finish_fn, Op, const State&, passed_t<Results>...>
               ? parameter_fault<finish_fn, Op, const State&, Results...>()
               : fault::finish;
  } else if constexpr (callable<finish_fn, Op, const State&, line_info>) {
    return parameter_fault<finish_fn, Op, const State&, line_info>();
  } else {
    return fault_if(declares_finish<Op> && !finish_is_for_outputs<Op>, fault::finish);
  }
}

template <class State>
concept carried = std::semiregular<State> && std::is_trivially_destructible_v<State>;

/// Of the functions that let the pieces of a line run in parallel.
template <class T, class Op, class State, class Summary, class... Points>
constexpr fault pieces_fault() {
  using piece = const Summary&;
  constexpr bool combines = returns<Summary, combine_fn, Op, piece, piece>;
  constexpr bool own_summary = callable<summarise_fn, Op, const T&, index, Points...>;
  constexpr bool needs_advance = combines && !std::is_same_v<State, Summary>;
  return first_of({
      fault_if(declares_summarise<Op> && !own_summary, fault::summarise),
      fault_if(declares_summarize<Op> && !own_summary, fault::summarize),
      parameter_fault<summarise_fn, Op, const T&, position, Points...>(),
      fault_if(declares_combine<Op> && !combines, fault::combine),
      parameter_fault<combine_fn, Op, piece, piece>(),
      fault_if(combines && !own_summary && !starts<Op>, fault::no_summarise),
      fault_if((declares_advance<Op> || needs_advance) &&
                   !returns<State, advance_fn, Op, const State&, piece>,
               fault::advance),
      parameter_fault<advance_fn, Op, const State&, piece>(),
      fault_if(
          declares_extend<Op> && !callable<extend_fn, Op, Summary&, const T&, index, Points...>,
          fault::extend),
      parameter_fault<extend_fn, Op, written<Summary>, const T&, position, Points...>(
          fault::extend),
      fault_if(declares_close<Op> && !(combines && returns<State, close_fn, Op, Summary&>),
               fault::close),
      parameter_fault<close_fn, Op, Summary&>(),
  });
}

template <class Otherwise, class Fn, class Op, class... Arguments>
auto result_or() {
  if constexpr (callable<Fn, Op, Arguments...>) {
    return std::type_identity<result<Fn, Op, Arguments...>>{};
  } else {
    return std::type_identity<Otherwise>{};
  }
}

template <class Otherwise, class Fn, class Op, class... Arguments>
using result_or_t = typename decltype(result_or<Otherwise, Fn, Op, Arguments...>())::type;

template <class T, class Op, bool Reduces, class... Points, class Results>
constexpr fault sweep_line_fault(types<Points...> /*points*/, Results results) {
  using state = result_or_t<result_or_t<void, start_fn, Op>, start_fn, Op, line_info>;
  using summary = result_or_t<state, summarise_fn, Op, const T&, index, passed_t<Points>...>;
  if constexpr (std::is_void_v<state>) {
    return fault::start;
  } else if constexpr (std::is_void_v<summary>) {
    return fault::summarise;
  } else if constexpr (!carried<state> || !carried<summary>) {
    return fault::state;
  } else if constexpr (Reduces &&
                       !callable<step_fn, Op, state&, const T&, index, passed_t<Points>...>) {
    return fault::reduce_step;
  } else if constexpr (!Reduces &&
                       !returns<T, step_fn, Op, state&, const T&, index, passed_t<Points>...>) {
    return fault::step;
  } else {
    using after_state = types<const T&, index, passed_t<Points>...>;
    return first_of({
        fault_if(takes_copy<step_fn, Op, state>(types<>{}, types<>{}, after_state{}),
                 fault::state_by_value),
        parameter_fault<step_fn, Op, written<state>, const T&, position, Points...>(),
        pieces_fault<T, Op, state, summary, passed_t<Points>...>(),
        finish_fault<Op, state>(results),
        fault_if(Reduces && declares_close<Op>, fault::reduce_close),
        fault_if(Reduces && std::is_same_v<Results, types<>> &&
                     !callable<finish_fn, Op, const state&, line_info>,
                 fault::no_result),
    });
  }
}

template <class T, class Op, bool Reduces, class... Lines, class... Points, class Results>
constexpr fault sweep_fault(types<Lines...> /*lines*/, types<Points...> points, Results results) {
  using line_op = line_operator_t<Op, types<Lines...>>;
  constexpr fault of_function = short_form_fault<Op>(types<const T&, position, Points...>{});
  if constexpr (of_function != fault::none) {
    return of_function;
  } else if constexpr (std::is_void_v<line_op>) {
    return fault::prepare;
  } else {
    constexpr bool left_behind = (declares_summarise<Op> && !declares_summarise<line_op>) ||
                                 (declares_combine<Op> && !declares_combine<line_op>) ||
                                 (declares_advance<Op> && !declares_advance<line_op>) ||
                                 (declares_extend<Op> && !declares_extend<line_op>) ||
                                 (declares_close<Op> && !declares_close<line_op>) ||
                                 (declares_finish<Op> && !declares_finish<line_op>);
    return first_of({
        parameter_fault<prepare_fn, Op, line_info&, Lines...>(),
        fault_if(left_behind, fault::beside_prepare),
        fault_if(names_table_bytes<line_op> && !names_table_bytes<Op>, fault::table_bytes_in_line),
        sweep_line_fault<T, line_op, Reduces>(points, results),
    });
  }
}

template <class Op>
concept names_registers = requires { &Op::registers; };

template <class T, class Op, class Team, class... Operands>
constexpr fault for_each_fault(types<Operands...> /*operands*/) {
  using item = std::conditional_t<std::is_same_v<T, no_element>, position, const span<T>&>;
  return first_of({
      fault_if(!callable<call_fn, Op, Team&, passed_t<item>, passed_t<Operands>...>,
               fault::team_call),
      parameter_fault<call_fn, Op, Team&, item, Operands...>(),
      fault_if(names_registers<Op> && !has_constant_registers<Op>, fault::registers),
  });
}

struct idle {
  template <class Team, class Item>
  BKMA_FN void operator()(Team& /*team*/, Item /*item*/) const {}
};

/// Reports the fault, and stands in for the operator's work so that no other error follows.
template <class T, class Op, fault Fault>
auto refused_work() {
  report<Op, Fault>();
  return team_work<T, idle, tuple<>>{};
}

}  // namespace bkma::detail::protocol
