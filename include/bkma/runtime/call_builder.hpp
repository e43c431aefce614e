// Gathers what a call asks for: its arguments, its tables and its trips. Nothing is planned until
// all are known, so that neighbouring trips can be joined.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/fold.hpp>
#include <bkma/runtime/trip_planner.hpp>

namespace bkma::detail {

/// Device memory that lives as long as its plan.
struct table_memory {
  const void* data;
  index bytes;
};

/// The points of each line that are in memory, if the call's steps are shown longer lines.
struct held_points {
  index first;
  /// The lines as the steps see them, and the part of them that exists.
  footprint shown;
  footprint held;
};

/// Two axes of an array whose trips may share a pass.
struct paired_axes {
  footprint array;
  int one;
  int other;
};

class call_builder {
 public:
  /// In a preview, nothing is allocated or put on the queue.
  BKMA_DETAIL_RARE call_builder(const queue& on, const untyped_lines& lines,
                                const plan_options& options, bool preview)
      : on_(on), options_(options), preview_(preview), call_(new planned_call) {
    call_->axis = lines.axis;
    call_->in_place = lines.in_place;
    call_->output_shape = lines.output.shape;
    if (!lines.in_place) call_->arguments.add(lines.output);
    call_->arguments.add(lines.input);
  }

  call_builder(const call_builder&) = delete;
  call_builder& operator=(const call_builder&) = delete;
  BKMA_DETAIL_RARE ~call_builder() = default;

  const queue& on() const { return on_; }
  const plan_options& options() const { return options_; }

  /// A front end sets these before it adds the steps that they concern. `block` is for the lines of
  /// the caller's own steps, as `line_numbering` describes it.
  struct placement {
    const held_points* points = nullptr;
    const index* block = nullptr;
    const paired_axes* pair = nullptr;
  };

  placement& placed() { return placed_; }

  /// Null unless these are lines of which only some points are in memory.
  BKMA_DETAIL_RARE const held_points* points_of(const untyped_lines& lines) const {
    const held_points* points = placed_.points;
    return points != nullptr && lines.in_place && lines.axis == call_->axis &&
                   lines.input.is_same_as(points->shown)
               ? points
               : nullptr;
  }

  /// The other axis of a pair, or -1.
  BKMA_DETAIL_RARE int partner_of(const untyped_lines& lines) const {
    const paired_axes* pair = placed_.pair;
    if (pair == nullptr || !lines.output.is_same_as(pair->array)) return -1;
    return lines.axis == pair->one ? pair->other : (lines.axis == pair->other ? pair->one : -1);
  }

  const plain_list<requested_trip*>& trips() const { return trips_; }
  /// What the tables so far leave.
  index budget_left() const { return options_.scratch_budget - table_bytes_; }

  /// Owns what must live as long as the plan.
  object_store& objects() { return call_->objects; }

  /// A copy of an argument's name, which the plan keeps.
  BKMA_DETAIL_RARE const char* keep_name(const std::string& name) {
    return objects().make<std::string>(name).c_str();
  }

  /// A composite step adds its work between these two.
  void enter_composite() { ++depth_; }
  void leave_composite() {
    if (--depth_ == 0) declared_.clear();
  }

  /// Null in a preview, and if there are no bytes.
  BKMA_DETAIL_RARE void* allocate_table(index bytes) {
    table_bytes_ += bytes;
    if (table_bytes_ > options_.scratch_budget) {
      fail(error_kind::out_of_memory, "the operator's tables need at least ", table_bytes_,
           " bytes of scratch, but the scratch budget has ", options_.scratch_budget,
           " bytes available; raise it");
    }
    if (preview_ || bytes == 0) return nullptr;
    void* memory = call_->allocate(device_of(on_), bytes);
    tables_.push_back({memory, bytes});
    return memory;
  }

  /// An array that a composite step has been given. It may declare one twice.
  BKMA_DETAIL_RARE void declare(const footprint& array) {
    if (!is_callers(array)) return;
    for (const footprint& known : declared_) {
      if (std::strcmp(known.name, array.name) == 0 && known.written == array.written &&
          known.is_same_as(array))
        return;
    }
    declared_.push_back(array);
    call_->arguments.add(array);
  }

  /// The operands of a composite's steps are arguments only if it has not declared their memory.
  void declare_operand(const footprint& array) { add_unless_covered(array, declared_); }

  /// Where a trip lists its arrays, to be checked against each other. Null outside composite steps,
  /// where they are all arguments.
  BKMA_DETAIL_RARE argument_list* list_for_trip() {
    if (depth_ == 0) return nullptr;
    auto& arrays = objects().make<argument_list>();
    call_->arrays_of_inner_trips.push_back(&arrays);
    return &arrays;
  }

  int next_operand_number() { return ++operands_; }

  /// Its steps are added next.
  BKMA_DETAIL_RARE trip& open_trip(const untyped_lines& lines, const folding& folded,
                                   const kernel_set* kernels, trip_stage stage, bool is_main) {
    if (lines.needs_fp64 && !on_.limits().fp64) refuse_fp64(device_of(on_));
    if (points_of(lines) == nullptr) {
      add_unless_covered(lines.in_place ? lines.input : lines.output, arguments());
      add_unless_covered(lines.in_place ? lines.output : lines.input, arguments());
    }
    call_->arguments.align_for(lines.input);
    call_->arguments.align_for(lines.output);
    auto& asked = requests_.make<requested_trip>();
    asked.stage = stage;
    asked.is_main = is_main;
    asked.limits_slots = depth_ > 0 && is_main;
    asked.shape = lines.output.shape;
    asked.strides = lines.output.strides;
    trip& work = asked.work;
    work.lines = {folded.sizes(),
                  {const_cast<void*>(lines.input.data), folded.fold(lines.input.strides)},
                  {const_cast<void*>(lines.output.data), folded.fold(lines.output.strides)},
                  folded.numbering(),
                  lines.in_place,
                  lines.output.written,
                  lines.output.shape[lines.axis]};
    // A composite step sizes its tables by the lines that it is given, and so must count in those.
    if (is_main && depth_ == 0) work.lines.numbering.block = placed_.block;
    work.element_bytes = lines.working_bytes;
    work.converted_input_bytes = lines.converted_input_bytes;
    work.converted_output_bytes = lines.converted_output_bytes;
    work.input_argument = call_->arguments.find(lines.input.data);
    work.output_argument = call_->arguments.find(lines.output.data);
    work.has_items = lines.has_items;
    work.kernels = kernels;
    if (stage == trip_stage::work) asked.joins_with = std::exchange(next_joins_with_, nullptr);
    trips_.push_back(&asked);
    return work;
  }

  BKMA_DETAIL_RARE bound_step& add_step(trip& work) {
    auto& step = objects().make<bound_step>();
    if (!work.kernels->places.empty())
      work.places.push_back({static_cast<int>(work.steps.size()), 0});
    work.steps.push_back(&step);
    steps_.push_back(&step);
    return step;
  }

  BKMA_DETAIL_RARE void extend_last_trip(const extension& beyond) {
    trip& work = trips_.back()->work;
    const step_needs& last = work.steps.back()->needs;
    bool sound =
        last.kind == pattern::map && last.reach != unbounded && work.point_scratch_bytes == 0;
    bool sweeps[2] = {};
    for (const bound_step* step : work.steps) {
      const step_needs& needs = step->needs;
      if (needs.kind != pattern::sweep) continue;
      sound = sound && needs.fades.points != unbounded && !needs.fades.is_conditional &&
              !needs.point_operands && needs.table_point_bytes == 0;
      sweeps[needs.backward ? 1 : 0] = true;
    }
    if (!sound || !sweeps[0] || !sweeps[1]) {
      refuse(
          "an extended line takes sweeps in both directions that always fade and have no "
          "per-point ",
          "operands, and then a map with a bounded reach and no point_scratch");
    }
    if (beyond.padding < 0 || (beyond.padding > 0 && !turns_round(beyond.turn)))
      refuse("an extension's padding is 0 or more, and it turns by mirror or reflect");
    work.extended = beyond;
  }

  /// The next trip may be joined to the one before, by a kernel of this set. Null if it may not.
  void let_next_trip_join(const kernel_set* chain) { next_joins_with_ = chain; }

  /// It runs after all the trips.
  void add_last_pass(const pass& last) { last_passes_.push_back(&last); }

  BKMA_DETAIL_RARE std::shared_ptr<planned_call> finish() {
    for (bound_step* step : steps_) {
      for (bound_step::address& held : step->addresses) {
        const void* address = nullptr;
        std::memcpy(static_cast<void*>(&address), step->bytes + held.offset, sizeof address);
        held.argument = call_->arguments.find(address);
      }
    }
    plan_options options = options_;
    options.scratch_budget = budget_left();
    trip_planner planner(device_of(on_), options, *call_);
    planner.plan(trips_);
    for (const pass* last : last_passes_) call_->passes.push_back(last);
    if (call_->described != nullptr) call_->summary = call_->described->summary();
    if (planner.main_passes() > call_->summary.passes)
      call_->summary.round_trips_reason = "the steps take several passes";
    call_->summary.passes = greater<index>(planner.main_passes(), 1);
    call_->summary.round_trips = planner.round_trips();
    call_->summary.scratch_bytes = table_bytes_ + call_->scratch_bytes;
    return std::move(call_);
  }

  const plain_list<footprint>& arguments() const { return call_->arguments.footprints(); }

 private:
  bool is_in_table(const void* address) const {
    bool found = false;
    for (const table_memory& table : tables_)
      found = found || within(address_of(address) - address_of(table.data), table.bytes);
    return found;
  }

  bool is_callers(const footprint& array) const { return !array.empty && !is_in_table(array.data); }

  BKMA_DETAIL_RARE void add_unless_covered(const footprint& array,
                                           const plain_list<footprint>& known) {
    if (!is_callers(array)) return;
    for (const footprint& each : known) {
      if (each.covers(array)) return;
    }
    call_->arguments.add(array);
  }

  const queue& on_;
  plan_options options_;
  bool preview_;
  std::shared_ptr<planned_call> call_;
  object_store requests_;
  plain_list<requested_trip*> trips_;
  plain_list<const pass*> last_passes_;
  plain_list<bound_step*> steps_;
  plain_list<table_memory> tables_;
  const kernel_set* next_joins_with_ = nullptr;
  placement placed_;
  index table_bytes_ = 0;
  int operands_ = 0;
  /// How many composite steps are being added, one inside the other.
  int depth_ = 0;
  /// The arrays that they have declared.
  plain_list<footprint> declared_;
};

}  // namespace bkma::detail
