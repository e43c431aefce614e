// A trip is steps that were asked for on the same lines. Planning turns it into passes, each of
// which goes through memory once.
#pragma once

#include <bkma/runtime/argument_list.hpp>
#include <bkma/runtime/kernel_set.hpp>

#include <cstring>

namespace bkma::detail {

/// A step's place in the tiled kernel, and which of that place's candidates it is.
struct step_place {
  int place;
  int candidate;
};

/// The runs in which a pass does its work: those that find this value in the flag.
struct fading_condition {
  const bool* flag;
  bool fades;
};

struct trip {
  batch lines;
  /// Of the working type. The other two are 0 unless the array stores another type.
  index element_bytes = 0;
  index converted_input_bytes = 0;
  index converted_output_bytes = 0;
  /// The arguments that the input and the output lie in.
  int input_argument = argument_list::none;
  int output_argument = argument_list::none;
  /// The items of a for_each are bare numbers, not lines.
  bool has_items = false;
  /// It was made of several trips, which can also run apart.
  bool is_joined = false;
  index point_scratch_bytes = 0;
  plain_list<const bound_step*> steps;
  /// For the steps together, with the arrays' own types.
  const kernel_set* kernels = nullptr;
  /// One for each step, or none if no kernel runs the steps together.
  plain_list<step_place> places;
  std::optional<extension> extended = std::nullopt;
  /// Set if the trip has been planned twice: for runs in which its sweeps fade, and for others.
  std::optional<fading_condition> condition = std::nullopt;
};

/// For a pass that was planned for the first of several equal parts of the lines: where another is.
struct lines_part {
  index first_slab = 0;
  index input_bytes = 0;
  index output_bytes = 0;
};

/// What one run gives to each of a plan's passes.
struct run_context {
  std::byte* moved(void* data, int argument) const {
    return static_cast<std::byte*>(data) + arguments.displacement(argument, addresses);
  }

  batch lines_of(const trip& planned) const {
    batch lines = planned.lines;
    lines.input.data = moved(lines.input.data, planned.input_argument) +
                       (lines.in_place ? part.output_bytes : part.input_bytes);
    lines.output.data = moved(lines.output.data, planned.output_argument) + part.output_bytes;
    lines.first_line += part.first_slab * lines.sizes.columns;
    return lines;
  }

  device& on;
  std::byte* scratch;
  const argument_list& arguments;
  address_list addresses;
  lines_part part{};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
};

/// The bytes of a trip's steps in one run. If the arguments have moved, these are copies that hold
/// the new addresses, so that the plan itself never changes.
class step_bytes {
 public:
  step_bytes(const trip& planned, const run_context& context) : steps_(planned.steps) {
    if (!context.addresses.empty()) copy_and_move(context);
  }

  const void* operator[](std::size_t step) const {
    return copies_ == nullptr ? steps_[step]->bytes : copies_ + start_of(step);
  }

 private:
  /// The most that an operator may ask for.
  static constexpr index alignment = 64;

  index start_of(std::size_t step) const {
    index bytes = 0;
    for (std::size_t k = 0; k < step; ++k) bytes += round_up(steps_[k]->size, alignment);
    return bytes;
  }

  BKMA_DETAIL_RARE void copy_and_move(const run_context& context) {
    std::byte* room = memory_.extend(static_cast<std::size_t>(start_of(steps_.size()) + alignment));
    copies_ = room + alignment - address_of(room) % alignment;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      std::byte* copy = copies_ + start_of(k);
      std::memcpy(copy, steps_[k]->bytes, static_cast<std::size_t>(steps_[k]->size));
      for (const auto& [offset, argument] : steps_[k]->addresses) {
        index address = 0;
        std::memcpy(&address, copy + offset, sizeof address);
        address += context.arguments.displacement(argument, context.addresses);
        std::memcpy(copy + offset, &address, sizeof address);
      }
    }
  }

  const plain_list<const bound_step*>& steps_;
  byte_buffer memory_;
  std::byte* copies_ = nullptr;
};

class pass {
 public:
  BKMA_DETAIL_RARE explicit pass(plan_summary summary = {}) : summary_(std::move(summary)) {}
  pass(const pass&) = delete;
  pass& operator=(const pass&) = delete;
  virtual ~pass() = default;

  const plan_summary& summary() const { return summary_; }

  /// Whether its results are right only if its sweeps fade.
  virtual bool counts_on_fading() const { return false; }

  /// Does once whatever may block, so that `run` never does.
  virtual void load(const run_context& /*context*/) const {}
  virtual void run(const run_context& context) const = 0;
  /// Of the kernel that the summary describes. Empty where the back end cannot ask.
  virtual std::optional<kernel_facts> inspect(const run_context& /*context*/) const {
    return std::nullopt;
  }

 private:
  plan_summary summary_;
};

BKMA_DETAIL_RARE request request_for(const trip& asked, const device_limits& limits,
                                     const plan_options& options) {
  const batch& lines = asked.lines;
  request result{
      lines.sizes,
      asked.element_bytes,
      {lines.input.strides, address_of(lines.input.data), asked.converted_input_bytes},
      {lines.output.strides, address_of(lines.output.data), asked.converted_output_bytes},
      lines.in_place,
      {},
      limits,
      options,
      lines.stores,
      asked.point_scratch_bytes,
      asked.is_joined,
      asked.extended,
      asked.kernels->overlaps && (limits.gpu || !asked.is_joined)};
  for (const bound_step* step : asked.steps) {
    step_needs needs = step->needs;
    if (needs.fades.is_conditional && !(asked.condition && asked.condition->fades))
      needs.fades = {};
    result.steps.push_back(needs);
  }
  // In most runs these passes find that they have nothing to do, which costs little if their
  // groups are few.
  if (asked.condition && !asked.condition->fades) result.limits.groups_can_wait = false;
  // Such groups stand in for wider ones on a CPU, so options that were chosen for those still run.
  if (limits.gpu && limits.threads_per_group == 1) {
    for (index* size : {&result.options.columns, &result.options.slabs, &result.options.lanes})
      *size = lesser<index>(*size, 1);
  }
  return result;
}

/// Gives each step the next of a kernel's places that can take it. False if one finds none.
BKMA_DETAIL_RARE bool find_places(trip& joined, std::span<const kernel_place> places) {
  joined.places.clear();
  std::size_t place = 0;
  for (const bound_step* step : joined.steps) {
    while (place < places.size() && places[place].find(step->type) < 0) ++place;
    if (place == places.size()) return false;
    joined.places.push_back({static_cast<int>(place), places[place].find(step->type)});
    ++place;
  }
  return true;
}

/// One of a trip's steps alone, on lines that are stored in the working type.
BKMA_DETAIL_RARE trip step_alone(const trip& all, const bound_step* step, const batch& lines) {
  trip alone{.lines = lines,
             .element_bytes = all.element_bytes,
             .input_argument = lines.in_place ? all.output_argument : all.input_argument,
             .output_argument = all.output_argument,
             .has_items = all.has_items,
             .steps = {step},
             .kernels = step->kernels,
             .places = {{0, 0}},
             .condition = all.condition};
  alone.lines.stores = !(step->needs.reduces && lines.in_place);
  return alone;
}

/// A schedule that is forced on several steps holds for those that have it.
inline plan_options options_for(const bound_step& step, plan_options options) {
  if (!has_schedule(step.needs, options.schedule)) options.schedule = schedule::automatic;
  return options;
}

}  // namespace bkma::detail
