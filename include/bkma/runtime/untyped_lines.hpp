#pragma once

#include <bkma/core/lines.hpp>
#include <bkma/kernel/team_work.hpp>
#include <bkma/runtime/footprint.hpp>

namespace bkma::detail {

/// A `line_set` as the run time holds it, which knows no element types.
struct untyped_lines {
  /// Lines that are updated in place are only read unless some step `changes` them.
  template <class T, class Input, class Output>
  untyped_lines(const line_set<T, Input, Output>& all, bool changes)
      : input(all.in_place() ? "the array" : "the input", all.input()),
        output("the output", all.output()),
        axis(all.axis()),
        in_place(all.in_place()),
        working_bytes(sizeof(T)),
        converted_input_bytes(std::is_same_v<T, Input> ? 0 : sizeof(Input)),
        converted_output_bytes(std::is_same_v<const T, const Output> ? 0 : sizeof(Output)),
        has_items(std::is_same_v<T, no_element>),
        needs_fp64(std::is_same_v<T, double> || std::is_same_v<Input, double> ||
                   std::is_same_v<const Output, const double>) {
    output.written = output.written && (changes || !in_place);
    input.written = in_place && output.written;
  }

  footprint input;
  footprint output;
  int axis;
  bool in_place;
  index working_bytes;
  /// These two are 0 where the array stores the working type.
  index converted_input_bytes;
  index converted_output_bytes;
  bool has_items;
  bool needs_fp64;
};

}  // namespace bkma::detail
