// A call once it is planned: its passes in order, and all the memory that they own.
#pragma once

#include <bkma/runtime/pass.hpp>
#include <bkma/runtime/untyped_lines.hpp>

namespace bkma::detail {

/// Memory that lives as long as its plan. Null in a preview.
struct table_memory {
  std::shared_ptr<void> memory;
  index bytes;
};

struct planned_call {
  /// Checks the arguments' addresses, and does once whatever may block or allocate.
  BKMA_DETAIL_RARE void start(device& on) {
    arguments.check(on);
    for (const auto& each : passes) each->load(context(on, {}));
    for (const auto& each : uploads) {
      each->load(context(on, {}));
      each->run(context(on, {}));
    }
    uploads.clear();
    if (scratch_bytes > 0) scratch = on.allocate_scratch(scratch_bytes);
  }

  void run(device& on, address_list addresses = {}) const {
    for (const auto& each : passes) each->run(context(on, addresses));
  }

  /// Takes an address for each argument, whose layout the caller vouches for.
  void run_at(device& on, address_list addresses) const {
    arguments.check_moved(on, addresses);
    run(on, addresses);
  }

  /// Takes other lines, and then either all the other arrays or none of them.
  BKMA_DETAIL_RARE void run_on(device& on, const untyped_lines& lines,
                               std::initializer_list<footprint> arrays) const {
    if (lines.axis != axis)
      refuse("the lines run along axis ", lines.axis, ", but the plan was made for axis ", axis);
    if (lines.in_place != in_place && !lines.output.empty) {
      refuse("the plan was made for ",
             in_place ? "lines that are updated in place" : "a separate input and output",
             ", and these lines are not; make a new plan");
    }
    const std::vector<footprint>& planned = arguments.footprints();
    if (lines.output.shape != output_shape) {
      refuse("the output has shape ", to_string(lines.output.shape),
             ", but the plan was made for shape ", to_string(output_shape), "; make a new plan");
    }
    std::vector<footprint> given;
    if (!in_place) given.push_back(lines.output);
    given.push_back(lines.input);
    // An operator that has nothing to do may not have asked for its arrays.
    if (passes.empty()) return arguments.check_alike(on, given);
    if (arrays.size() > 0 && given.size() + arrays.size() != planned.size()) {
      refuse("the plan has ", planned.size() - given.size(), " arrays beside its lines, but ",
             arrays.size(), " were given; give all of them in the order of the steps, or none");
    }
    for (const footprint& array : arrays) given.push_back(array);
    arguments.check_alike(on, given);
    std::vector<const void*> addresses(planned.size());
    for (std::size_t k = 0; k < planned.size(); ++k)
      addresses[k] = (k < given.size() ? given : planned)[k].data;
    run_at(on, addresses);
  }

  /// Of the kernel that the summary describes. Empty where the back end cannot ask.
  std::optional<kernel_facts> inspect(device& on) const {
    return described == nullptr ? std::nullopt : described->inspect(context(on, {}));
  }

  run_context context(device& on, address_list addresses) const {
    return {on, static_cast<std::byte*>(scratch.get()), arguments, addresses};
  }

  /// The lines come first: their one array, or else the output and then the input.
  argument_list arguments;
  dims output_shape;
  int axis = 0;
  bool in_place = true;
  std::vector<std::unique_ptr<bound_step>> steps;
  std::vector<table_memory> tables;
  /// These fill tables, and run only once.
  std::vector<std::unique_ptr<pass>> uploads;
  std::vector<std::unique_ptr<pass>> passes;
  /// The first pass through the lines. Null if there is none.
  const pass* described = nullptr;
  plan_summary summary;
  /// The passes take turns with one scratch.
  index scratch_bytes = 0;
  std::shared_ptr<void> scratch;
};

}  // namespace bkma::detail
