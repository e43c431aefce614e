// Turns the trips that a call asks for into passes. It joins neighbouring trips where it can, and
// takes a trip's steps apart where they do not fit on chip together.
#pragma once

#include <bkma/backend/device_name.hpp>
#include <bkma/runtime/cpu_pass.hpp>
#include <bkma/runtime/planned_call.hpp>

namespace bkma::detail {

/// Trips run in this order, and within one stage in the order of their requests.
enum class trip_stage : std::uint8_t { upload, prepare, work };

struct requested_trip {
  trip work;
  trip_stage stage = trip_stage::work;
  /// The caller's options apply to it, and the summary counts it.
  bool is_main = true;
  /// Its items' scratch is held to a share of the array.
  bool limits_slots = false;
  /// Of the output.
  dims shape;
  dims strides;
  /// Set if this trip and the one before are neighbours in a chain, to the kernels of that chain.
  const kernel_set* joins_with = nullptr;
  /// Set if a front end has planned several trips as one pass. Only the first of them holds it.
  std::optional<const pass*> replacement = std::nullopt;
};

inline void replace_trips(const plain_list<requested_trip*>& trips, const pass& planned) {
  for (requested_trip* each : trips) each->replacement = each == trips[0] ? &planned : nullptr;
}

class trip_planner {
 public:
  /// `options` has the budget that the call's tables leave.
  trip_planner(const device& on, const plan_options& options, planned_call& call)
      : on_(on), options_(options), call_(call) {}

  /// How many passes go through the lines.
  index main_passes() const { return main_passes_; }
  double round_trips() const { return round_trips_; }

  BKMA_DETAIL_RARE void plan(const plain_list<requested_trip*>& trips) {
    for (const requested_trip* each : trips) is_chain_ = is_chain_ || each->joins_with != nullptr;
    for (const trip_stage stage : {trip_stage::upload, trip_stage::prepare, trip_stage::work}) {
      for (std::size_t first = 0; first < trips.size();) {
        first = trips[first]->stage == stage ? plan_from(trips, first) : first + 1;
      }
    }
  }

 private:
  /// Plans as many trips from `first` on as can be joined. Returns where the rest begin.
  BKMA_DETAIL_RARE std::size_t plan_from(const plain_list<requested_trip*>& trips,
                                         std::size_t first) {
    requested_trip joined = *trips[first];
    if (joined.replacement) {
      if (*joined.replacement != nullptr) add(joined, **joined.replacement);
      return first + 1;
    }
    std::size_t last = first;
    for (std::size_t next = first + 1; next < trips.size(); ++next) {
      if (trips[next]->stage != joined.stage) continue;
      if (!join(joined, *trips[next])) break;
      last = next;
    }
    if (last > first && try_to_plan(joined, joined.work, false)) return last + 1;
    plan_alone(*trips[first]);
    return first + 1;
  }

  /// Adds the steps of `next` to `joined`, if one kernel can run them all.
  BKMA_DETAIL_RARE bool join(requested_trip& joined, const requested_trip& next) const {
    const trip& before = joined.work;
    const batch& lines = next.work.lines;
    const bool same_lines = next.shape == joined.shape && next.strides == joined.strides &&
                            lines.numbering.axis == before.lines.numbering.axis &&
                            lines.output.data == before.lines.output.data && lines.in_place &&
                            lines.numbering.block == before.lines.numbering.block;
    if (next.joins_with == nullptr || next.replacement || !joined.is_main || !next.is_main ||
        !same_lines || !can_share_lines(before) || !can_share_lines(next.work) ||
        before.lines.output_length != before.lines.sizes.length ||
        next.work.converted_input_bytes > 0 ||
        before.kernels->working_type != next.work.kernels->working_type) {
      return false;
    }
    trip both = before;
    both.is_joined = true;
    for (const bound_step* step : next.work.steps) both.steps.push_back(step);
    both.lines.stores = both.lines.stores || lines.stores;
    // A composite step may be a chain itself, whose kernel lacks the steps before it.
    if (on_.limits().gpu && !fit_in_kernel(both, *next.joins_with) &&
        !(before.is_joined && fit_in_kernel(both, *before.kernels)))
      return false;
    joined.work = both;
    joined.limits_slots = joined.limits_slots || next.limits_slots;
    return true;
  }

  /// Whether the lines that the trip leaves on chip are those that it would leave in its output.
  BKMA_DETAIL_RARE bool can_share_lines(const trip& work) const {
    bool can = !is_empty(work) && !work.extended && !work.has_items &&
               work.point_scratch_bytes == 0 && work.converted_output_bytes == 0 &&
               work.kernels->serves(on_.kind());
    for (const bound_step* step : work.steps) {
      // A CPU runs each step of a joined trip by that step's own kernels.
      can = can && (work.lines.stores || step->needs.reduces) &&
            (on_.limits().gpu || step->kernels->cpu.exist);
    }
    return can;
  }

  BKMA_DETAIL_RARE bool fit_in_kernel(trip& joined, const kernel_set& chain) const {
    // A place's other candidates may work in FP64.
    if (chain.gpu_backend != on_.kind() || !on_.limits().fp64 ||
        chain.working_type != joined.kernels->working_type ||
        chain.input_type != joined.kernels->input_type)
      return false;
    joined.kernels = &chain;
    return find_places(joined, chain.places);
  }

  static bool is_empty(const trip& work) {
    return work.lines.sizes.lines() == 0 || (work.lines.output_length == 0 && !work.has_items);
  }

  BKMA_DETAIL_RARE void plan_alone(const requested_trip& asked) {
    const trip& all = asked.work;
    if (all.lines.sizes.lines() == 0) return;
    if (plan_for_fading(asked)) return;
    // Lines with no points still have a result for a reduce to write.
    const bool only_reduces = is_empty(all);
    if ((!only_reduces || (all.steps.size() == 1 && all.steps[0]->needs.reduces)) &&
        try_to_plan(asked, all, is_chain_ && all.steps.size() == 1))
      return;
    // A lone sweep that converts has no working copy to fall back on.
    if (!only_reduces && all.converted_input_bytes + all.converted_output_bytes > 0) {
      refuse("the ", to_string(options_.schedule), " schedule needs more than the device's ",
             on_.limits().on_chip_bytes_per_group,
             " bytes on chip for this work; leave the plan options to the planner");
    }
    plan_step_by_step(asked, all);
  }

  BKMA_DETAIL_RARE void plan_step_by_step(const requested_trip& asked, const trip& all) {
    batch lines = all.lines;
    for (const bound_step* step : all.steps) {
      if ((!is_empty(all) || step->needs.reduces) &&
          !try_to_plan(asked, step_alone(all, step, lines), true))
        refuse(
            "no schedule can run these steps with these plan options; leave more to the planner");
      lines.input = lines.output;
      lines.in_place = true;
    }
  }

  /// The flag on which all the trip's conditional fades depend. Empty if there are none, or if the
  /// trip is not sweeps that could also run one by one on the arrays.
  BKMA_DETAIL_RARE static std::optional<const bool*> fading_flag(const trip& work) {
    std::optional<const bool*> flag;
    for (const bound_step* step : work.steps) {
      const fading& fades = step->needs.fades;
      if (fades.points == unbounded) return std::nullopt;
      if (!fades.is_conditional) continue;
      if (flag && *flag != fades.holds) return std::nullopt;
      flag = fades.holds;
    }
    const bool plain = work.lines.stores && work.point_scratch_bytes == 0 &&
                       work.converted_input_bytes + work.converted_output_bytes == 0;
    return plain ? flag : std::nullopt;
  }

  /// Plans a trip whose sweeps may or may not fade in both ways, if the planner has a use for their
  /// fading. The flag lets one of the two run.
  BKMA_DETAIL_RARE bool plan_for_fading(const requested_trip& asked) {
    const std::optional<const bool*> flag = fading_flag(asked.work);
    if (!flag || is_empty(asked.work)) return false;
    trip work = asked.work;
    work.condition = {*flag, true};
    const pass* quick = pass_for(asked, work, is_chain_ && work.steps.size() == 1);
    if (quick == nullptr || !quick->counts_on_fading()) return false;
    add(asked, *quick);
    work.condition->fades = false;
    requested_trip exact = asked;
    exact.is_main = false;
    plan_step_by_step(exact, work);
    return true;
  }

  /// False if the steps do not fit on chip together.
  BKMA_DETAIL_RARE bool try_to_plan(const requested_trip& asked, const trip& work, bool is_part) {
    const pass* planned = pass_for(asked, work, is_part);
    if (planned != nullptr) add(asked, *planned);
    return planned != nullptr;
  }

  BKMA_DETAIL_RARE const pass* pass_for(const requested_trip& asked, const trip& work,
                                        bool is_part) {
    plan_options options =
        asked.is_main ? options_ : plan_options{.scratch_budget = options_.scratch_budget};
    if (is_part) options = options_for(*work.steps[0], options);
    // Only the streamed schedule's kernels look at the flag.
    if (work.condition && !work.condition->fades) options.schedule = schedule::streamed;
    request sizes = request_for(work, on_.limits(), options);
    if (asked.limits_slots)
      sizes.options.scratch_budget = lesser(options.scratch_budget, slots_limit(sizes));
    if (!work.kernels->serves(on_.kind())) refuse_queue(*work.kernels);
    return on_.limits().gpu ? work.kernels->plan_gpu_pass(work, sizes, call_.objects)
                            : cpu::plan_pass(work, sizes, call_.objects);
  }

  BKMA_DETAIL_RARE void add(const requested_trip& asked, const pass& planned) {
    call_.scratch_bytes = greater(call_.scratch_bytes, planned.summary().scratch_bytes);
    if (asked.is_main && call_.described == nullptr) call_.described = &planned;
    if (asked.is_main) round_trips_ += planned.summary().round_trips;
    if (asked.is_main) main_passes_ += planned.summary().passes;
    (asked.stage == trip_stage::upload ? call_.uploads : call_.passes).push_back(&planned);
  }

  [[noreturn]] BKMA_DETAIL_RARE void refuse_queue(const kernel_set& kernels) const {
    if (!runs_on(kernels.suits, on_.limits().gpu))
      refuse("the queue runs on ", on_.name(), ", whose teams this operator's `suits` rules out");
    refuse("the queue runs on ", on_.name(), ", but this operator's file was not compiled for it; ",
           about(on_.kind()).compiler);
  }

  /// A share of the array, or else what a few threads' buffers or one item need.
  index slots_limit(const request& sizes) const {
    const index item_bytes = sizes.largest(&step_needs::scratch_bytes);
    if (item_bytes == 0) return largest_index;
    const footprint& array = call_.arguments.footprints()[call_.in_place ? 0 : 1];
    const index share =
        checked_size(array.shape, 1) * array.element_bytes / tuning::items::slots_in_array;
    return greater(greater(share, tuning::items::least_slots_bytes),
                   capped_product(3, item_bytes) + 4 * tuning::kib);
  }

  const device& on_;
  plan_options options_;
  planned_call& call_;
  index main_passes_ = 0;
  double round_trips_ = 0;
  /// The call has several steps, although a trip may hold only one of them.
  bool is_chain_ = false;
};

}  // namespace bkma::detail
