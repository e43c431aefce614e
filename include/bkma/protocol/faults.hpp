// The ways to mis-declare an operator, and the one message that each gets.
#pragma once

#include <bkma/core/standard.hpp>

namespace bkma::detail::protocol {

enum class fault : std::uint8_t {
  none,
  // Of any function's parameters.
  index_out_of_place,
  truncated,
  output_by_value,
  // Of a map or a sweep.
  prepare,
  beside_prepare,
  short_form,
  // Of a map.
  map_call,
  size_is_function,
  width_in_line,
  no_offset,
  offset_and_at,
  weight,
  whole_weights,
  sum_start,
  sum_finish,
  combined_window,
  // Of a sweep.
  start,
  state,
  step,
  state_by_value,
  summarise,
  summarize,
  no_summarise,
  combine,
  advance,
  extend,
  close,
  finish,
  table_bytes_in_line,
  // Of a reduce.
  reduce_step,
  reduce_close,
  no_result,
  // Of a for_each.
  team_call,
  registers
};

constexpr fault fault_if(bool wrong, fault which) { return wrong ? which : fault::none; }

constexpr fault first_of(std::initializer_list<fault> faults) {
  for (const fault each : faults) {
    if (each != fault::none) return each;
  }
  return fault::none;
}

/// `Op` is here so that the compiler's message names it.
template <class Op, fault Fault>
constexpr void report() {
  using enum fault;
  static_assert(Fault != index_out_of_place,
                "the position is a bkma::index and comes before the operands, but this operator "
                "has another type there and a bkma::index elsewhere: are two parameters swapped?");
  static_assert(Fault != truncated,
                "this operator takes a floating-point value as an integer: are its parameters in "
                "the order of the call? To truncate, cast inside the function");
  static_assert(Fault != output_by_value,
                "a point_output or line_output must be taken by reference, as `T&`, or nothing is "
                "written to it");

  static_assert(Fault != prepare,
                "`prepare(bkma::line_info, ...) const` is public, has one more parameter for each "
                "per_line and whole_line operand, and returns the line's operator");
  static_assert(Fault != beside_prepare,
                "where there is a `prepare`, the operator's other functions belong in the struct "
                "that it returns");
  static_assert(Fault != short_form,
                "the function of a bkma::filter takes the line's operands, and that of a "
                "bkma::recurrence takes `T x, bkma::index i` and the point's; both are const");

  static_assert(Fault != map_call,
                "a map operator is `T operator()(auto old, bkma::index i, ...) const`, with one "
                "more parameter for each per_point and point_output operand");
  static_assert(Fault != size_is_function, "`reach` and `width` are data members, not functions");
  static_assert(Fault != width_in_line,
                "`width` belongs in the operator itself, not in what its `prepare` returns");
  static_assert(Fault != no_offset,
                "an operator with a `width` needs a member `bkma::index offset`, or else "
                "`at(bkma::index i, ...) const` that returns an operator with one");
  static_assert(Fault != offset_and_at,
                "this operator has an `offset` for the whole line, so its `at` would never be "
                "called; remove one of them");
  static_assert(Fault != weight,
                "an operator with `Sum weight(bkma::index k) const` has a `width` and an `offset`, "
                "and no operand for each point");
  static_assert(Fault != whole_weights,
                "the sum has the type that `weight` returns, so an integer there would truncate "
                "floating-point lines");
  static_assert(Fault != sum_start, "a map's `start` is public, and is `Sum start() const`");
  static_assert(Fault != sum_finish, "a map's `finish` is public, and is `T finish(Sum) const`");
  static_assert(Fault != combined_window,
                "a map with `Summary summarise(T) const` also has `Summary start() const`, "
                "`Summary combine(Summary, Summary) const`, `T finish(Summary) const`, a `width` "
                "and an `offset`, and no operand for each point");

  static_assert(Fault != start,
                "a sweep operator needs `State start() const`, which may take a bkma::line_info");
  static_assert(Fault != state,
                "a sweep's State and Summary are default-constructible, and own no memory");
  static_assert(Fault != step,
                "a sweep operator needs `T step(State&, T x, bkma::index i, ...) const`, where "
                "State is what `start` returns, with one more parameter for each per_point and "
                "point_output operand");
  static_assert(Fault != state_by_value,
                "`step` must take its state as `State&` and change it, or nothing is carried to "
                "the next point");
  static_assert(Fault != summarise,
                "`summarise` is public and const, takes what `step` does after the state, and "
                "returns the Summary");
  static_assert(Fault != summarize,
                "`summarize` would never be called: bkma spells it `summarise`");
  static_assert(Fault != no_summarise,
                "an operator whose `start` takes a line_info needs `summarise` beside `combine`");
  static_assert(Fault != combine,
                "`combine` is public, and is `Summary combine(Summary, Summary) const`");
  static_assert(Fault != advance,
                "`advance` is public, and is `State advance(State, Summary) const`; it is needed "
                "where those two types differ");
  static_assert(
      Fault != extend,
      "`extend` is public, and is `void extend(Summary&, T x, bkma::index i, ...) const`, "
      "with the operands of `step`");
  static_assert(Fault != close,
                "`close` is public, is `State close(Summary) const`, and needs `combine`");
  static_assert(Fault != finish,
                "a sweep's `finish` is public, and is `void finish(State, ...) const` with a "
                "reference for each line_output operand, or else with a bkma::line_info");
  static_assert(Fault != table_bytes_in_line,
                "`table_bytes` belongs in the operator itself, not in what its `prepare` returns");

  static_assert(
      Fault != reduce_step,
      "a reduce operator needs `void step(State&, T x, bkma::index i, ...) const`, where "
      "State is what `start` returns, with one more parameter for each per_point operand");
  static_assert(Fault != reduce_close,
                "a reduce starts each line from `start`, and has no `close`");
  static_assert(Fault != no_result,
                "a reduce needs a line_output or a line_sum operand for its `finish` to write");

  static_assert(Fault != team_call,
                "a for_each operator is `void operator()(auto& team, Item, ...) const`: Item is a "
                "bkma::span or a bkma::index, and each operand adds a parameter");
  static_assert(Fault != registers, "`registers` is a `static constexpr int`");
}

}  // namespace bkma::detail::protocol
