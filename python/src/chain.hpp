// A call of one or more steps along the same lines, of which any may be the user's own.
#pragma once

#include "own_step.hpp"

#include <variant>

namespace bkma::python {

struct built_in_link {
  std::function<void(recipe&, const buffer& input, const buffer& output, int axis)> add;
  /// Those that a kernel needs for the steps that it may add.
  std::vector<kernel_place> places;
  const void* element_type;
};

using chain_link = std::variant<own_step, built_in_link>;

/// Thrown before any write, by a plan that picks kernels which are not compiled yet.
struct missing_kernels {
  std::vector<std::string> types;
};

struct chain {
  /// `output` is `input` if the last step is a reduce and no step is built in.
  plan_with_numbers plan_on(const queue& on, const buffer& input, const buffer& output,
                            int axis) const;
  plan_summary preview_on(const queue& on, const buffer& input, const buffer& output,
                          int axis) const;

  element_spellings types;
  std::vector<chain_link> links;
  std::map<std::string, card_kernel> kernels;
  /// If set, each step takes its own trip, and this array of the working type holds the lines
  /// between them.
  std::optional<buffer> between;
};

}  // namespace bkma::python
