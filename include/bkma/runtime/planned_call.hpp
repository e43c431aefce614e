// A call once it is planned: its passes in order, and all the memory that they own.
#pragma once

#include <bkma/runtime/pass.hpp>
#include <bkma/runtime/untyped_lines.hpp>

namespace bkma::detail {

struct planned_call {
  /// Checks the arguments' addresses, and does once whatever may block or allocate.
  BKMA_DETAIL_RARE void start(device& on) {
    arguments.check(on);
    for (const argument_list* arrays : arrays_of_inner_trips) arrays->check_overlaps();
    for (const pass* each : passes) each->load(context(on, {}));
    for (const pass* each : uploads) {
      each->load(context(on, {}));
      each->run(context(on, {}));
    }
    uploads.clear();
    if (scratch_bytes > 0) scratch = allocate(on, scratch_bytes);
  }

  /// Device memory that is released with the plan.
  BKMA_DETAIL_RARE std::byte* allocate(device& on, index bytes) {
    return static_cast<std::byte*>(
        objects.make<std::shared_ptr<void>>(on.allocate_scratch(bytes)).get());
  }

  void run(device& on, address_list addresses = {}) const {
    for (const pass* each : passes) each->run(context(on, addresses));
  }

  /// Takes an address for each argument, whose layout the caller vouches for.
  void run_at(device& on, address_list addresses) const {
    arguments.check_moved(on, addresses);
    run(on, addresses);
  }

  /// Takes other lines, and then either all the other arrays or none of them. Empty arrays are not
  /// arguments, so they do not count.
  BKMA_DETAIL_RARE void run_on(device& on, const untyped_lines& lines,
                               std::initializer_list<footprint> arrays) const {
    if (lines.axis != axis)
      refuse("the lines run along axis ", lines.axis, ", but the plan was made for axis ", axis);
    if (lines.in_place != in_place && !lines.output.empty) {
      refuse("the plan was made for ",
             in_place ? "lines that are updated in place" : "a separate input and output",
             ", and these lines are not; make a new plan");
    }
    const plain_list<footprint>& planned = arguments.footprints();
    if (lines.output.shape != output_shape) {
      refuse("the output has shape ", to_string(lines.output.shape),
             ", but the plan was made for shape ", to_string(output_shape), "; make a new plan");
    }
    plain_list<footprint> given;
    if (!in_place) given.push_back(lines.output);
    given.push_back(lines.input);
    // An operator that has nothing to do may not have asked for its arrays.
    if (passes.empty()) return arguments.check_alike(on, given);
    const std::size_t line_arrays = given.size();
    for (const footprint& array : arrays) {
      if (!array.empty) given.push_back(array);
    }
    if (arrays.size() > 0 && given.size() != planned.size()) {
      refuse("the plan has ", planned.size() - line_arrays, " arrays beside its lines, but ",
             given.size() - line_arrays,
             " were given; give all of them in the order of the steps, or none");
    }
    arguments.check_alike(on, given);
    plain_list<const void*> addresses;
    for (std::size_t k = 0; k < planned.size(); ++k)
      addresses.push_back(k < given.size() ? given[k].data : planned[k].data);
    run_at(on, {addresses.begin(), addresses.size()});
  }

  /// Of the kernel that the summary describes. Empty where the back end cannot ask.
  std::optional<kernel_facts> inspect(device& on) const {
    return described == nullptr ? std::nullopt : described->inspect(context(on, {}));
  }

  run_context context(device& on, address_list addresses) const {
    return {on, scratch, arguments, addresses};
  }

  /// Owns all that the members below point to.
  object_store objects;
  /// The lines come first: their one array, or else the output and then the input.
  argument_list arguments;
  /// The trips of composite steps may use parts of the arguments, and tables, in ways of their own.
  plain_list<const argument_list*> arrays_of_inner_trips;
  dims output_shape;
  int axis = 0;
  bool in_place = true;

  /// These fill tables, and run only once.
  plain_list<const pass*> uploads;
  plain_list<const pass*> passes;
  /// The first pass through the lines. Null if there is none.
  const pass* described = nullptr;
  plan_summary summary;
  /// The passes take turns with one scratch.
  index scratch_bytes = 0;
  std::byte* scratch = nullptr;
};

}  // namespace bkma::detail
