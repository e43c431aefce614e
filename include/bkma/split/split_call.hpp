// Plans a call on lines of which only a block is here. Its steps are bound as if the lines were
// whole, so that they choose their algorithms and fill their tables as they would on one rank.
// Their trips are then replaced by one pass, which runs a program on batch after batch.
#pragma once

#include <bkma/split/line_batches.hpp>
#include <bkma/split/ring_sweeps.hpp>
#include <bkma/split/split_map.hpp>
#include <bkma/split/split_sweep.hpp>

namespace bkma::detail {

/// The programs for a call's batches, and their memory.
struct split_programs {
  split_programs(const queue& on, const line_batches& cut, index slots, index bytes_of_element)
      : batches(cut),
        element_bytes(bytes_of_element),
        buffers(device_of(on), slots, cut.count()),
        for_full(on, buffers),
        for_short(on, buffers) {}

  const std::vector<batch_stage>& stages_of(index number) const {
    return (batches[number].is_short ? for_short : for_full).stages();
  }

  batch_place place_of(index number) const {
    return {number, number % buffers.slots(), batches[number].offset * element_bytes};
  }

  index bytes() const {
    index sum = 0;
    for (const batch_buffer& each : buffers.all()) sum += each.bytes;
    for (const batch_program* program : {&for_full, &for_short}) {
      for (const batch_stage& stage : program->stages()) {
        for (const batch_call& call : stage.calls) sum += call.scratch_bytes();
      }
    }
    return sum;
  }

  line_batches batches;
  index element_bytes;
  batch_buffers buffers;
  batch_program for_full;
  batch_program for_short;
  plan_summary summary;
};

/// The passes that run programs derive from this.
class split_pass : public pass {
 public:
  explicit split_pass(const split_programs& programs)
      : pass(programs.summary), programs_(programs) {}

  void run(const run_context& context) const final {
    if (!context.addresses.empty())
      refuse("a plan for split lines or ghost cells cannot run on other arrays; make a new plan");
    run_batches(programs_, context.on);
  }

 private:
  virtual void run_batches(const split_programs& programs, device& on) const = 0;

  const split_programs& programs_;
};

/// What the ranks of a line must have in common. Each takes the largest that any has.
struct split_terms {
  static constexpr std::size_t most_steps = 64;

  bool agree() const { return likeness == -negated_likeness; }

  /// A hash of all that decides which messages there are.
  index likeness = 0;
  index negated_likeness = 0;
  index negated_batch_lines = 0;
  index reaches[most_steps] = {};
};

template <class Toolchain, class T>
class split_call {
 public:
  /// `held` is this rank's block. `reachable` is that with any ghost cells.
  split_call(const queue& on, const view<T>& held, const view<T>& reachable, int axis,
             line_blocks blocks)
      : held_(held),
        axis_(axis),
        blocks_(std::move(blocks)),
        order_(held.shape(), held.strides(), axis),
        shown_(whole_lines()),
        points_{blocks_.own().first, {"", shown_}, {"the array", held}},
        call_(on, {line_set<T>(reachable, reachable, axis), true}, {}, false) {}

  /// `block` is what `line_numbering` asks for. It is empty if no other axis is split.
  template <class... Steps>
  __attribute__((cold)) void bind(const std::vector<index>& block, const Steps&... steps) {
    static_assert(!(turns_axis<Steps> || ...),
                  "`along` takes whole lines: give it the rank's own block, or make a call for "
                  "each axis");
    recipe work(call_);
    if (!block.empty()) call_.placed().block = work.table_of<Toolchain>(block).data();
    if (is_split()) call_.placed().points = &points_;
    work.add<Toolchain>(line_set<T>(shown_, shown_, axis_), steps...);
    add_kinds(typename places_for<step_list<Steps...>, T>::type{});
    for (requested_trip* each : call_.trips()) {
      if (each->stage == trip_stage::work) take(*each, !block.empty());
    }
  }

  bool is_split() const { return blocks_.ranks() > 1 || blocks_.own().count != blocks_.length; }

  /// Calls visit(needs) for each step that will run on the blocks.
  template <class Visit>
  void for_each_step(const Visit& visit) const {
    for (const split_step& each : steps_) visit(each.bound->needs);
  }

  /// A `batch_bytes` of 0 leaves the size of batches to the planner.
  split_terms terms(index batch_bytes = 0) const {
    split_terms mine;
    std::uint64_t hash = sizeof(T);
    const auto note = [&](index value) {
      hash = hash * 1000003 + static_cast<std::uint64_t>(value);
    };
    for (const int axis : order_.axes)
      note(axis == axis_ ? -1 : held_.shape()[axis] * max_rank + axis);
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      const step_needs& needs = steps_[k].bound->needs;
      for (const index value :
           {static_cast<index>(needs.kind), static_cast<index>(needs.outside), needs.state_bytes,
            needs.summary_bytes, index{needs.closed}, index{needs.backward}, index{needs.reduces}})
        note(value);
      mine.reaches[k] = needs.reach;
    }
    mine.likeness = static_cast<index>(hash >> 1U);
    mine.negated_likeness = -mine.likeness;
    mine.negated_batch_lines = -lines_in(chosen(batch_bytes, usual_batch_bytes()));
    return mine;
  }

  /// `make_pass(programs, store)` returns the `split_pass` that runs them.
  template <class MakePass>
  __attribute__((cold)) plan finish(const split_terms& agreed, const MakePass& make_pass) {
    index bytes = 0;
    if (!trips_.empty()) {
      const split_programs& programs = make_programs(agreed);
      replace_trips(trips_, make_pass(programs, call_.objects()));
      bytes = programs.bytes();
    }
    const std::shared_ptr<planned_call> planned = call_.finish();
    planned->summary.scratch_bytes += bytes;
    return {call_.on(), planned};
  }

 private:
  using add_function = void (*)(const batch_setting<T>&, const std::byte* work);

  struct split_step {
    const bound_step* bound;
    const batch* lines;
    add_function add;
  };

  /// The addresses of the points that are not here are never used.
  view<T> whole_lines() const {
    dims shape = held_.shape();
    shape[axis_] = blocks_.length;
    const index skipped = held_.size() == 0 ? 0 : blocks_.own().first * held_.strides()[axis_];
    return {held_.data() - skipped, shape, held_.strides(), held_.memory()};
  }

  /// A built-in operator's steps were compiled for whole lines, in the library. Their operators for
  /// blocks are compiled here, for each type of step that it lists.
  template <class... Places>
  void add_kinds(step_list<Places...> /*places*/) {
    (add_kinds_in(static_cast<const Places*>(nullptr)), ...);
  }

  template <class... Works>
  void add_kinds_in(const choice_of<Works...>* /*place*/) {
    (add_kind<Works>(), ...);
  }

  template <class Work>
  void add_kind() {
    add_function add = nullptr;
    if constexpr (has_sweep_form<Work>) {
      add = [](const batch_setting<T>& batch, const std::byte* work) {
        add_split_step<Toolchain>(
            batch, as_sweep(reinterpret_cast<const Work*>(work)->op, batch.blocks.length));
      };
    } else if constexpr (can_split<Work>()) {
      add = [](const batch_setting<T>& batch, const std::byte* work) {
        add_split_step<Toolchain>(batch, *reinterpret_cast<const Work*>(work));
      };
    }
    kinds_.emplace_back(&type_tag<Work>, add);
  }

  template <class Work>
  static constexpr bool can_split() {
    if constexpr (Work::kind == pattern::map) {
      return Work::has_reach;
    } else {
      return Work::kind == pattern::sweep;
    }
  }

  [[noreturn]] void refuse_step(const char* why, const char* remedy = "") const {
    refuse("axis ", axis_, " is split, but ", why, "; ", remedy,
           "run this on an array that has that axis whole");
  }

  void take(requested_trip& asked, bool splits_other_axes) {
    const trip& work = asked.work;
    const bool is_line_sum = !asked.is_main && !work.has_items;
    if (is_line_sum && splits_other_axes) {
      refuse("a line_sum would add up only this rank's lines; take a line_output, and sum that ",
             "over the ranks");
    }
    if (is_line_sum || !is_split() || work.lines.sizes.lines() == 0) return;
    const bool is_on_lines = asked.is_main && work.lines.in_place &&
                             asked.shape == shown_.shape() && asked.strides == shown_.strides() &&
                             work.lines.output.data == shown_.data() &&
                             work.lines.numbering.axis == axis_;
    if (!is_on_lines) refuse_step("the operator works on whole lines with these arguments");
    if (work.point_scratch_bytes > 0) refuse_step("a point_scratch needs whole lines");
    if (work.extended) {
      refuse_step("the operator extends its lines",
                  "chain spline_filter1d with a shift that has no prefilter, or ");
    }
    for (const bound_step* step : work.steps) take(*step, work.lines);
    trips_.push_back(&asked);
  }

  void take(const bound_step& step, const batch& lines) {
    constexpr index short_enough = index{1} << 16;
    const auto kind = std::ranges::find(kinds_, step.type, &known_kind::first);
    const step_needs& needs = step.needs;
    if (needs.kind == pattern::map &&
        !within(needs.reach, greater(blocks_.length, short_enough) + 1))
      refuse_step("a map has no bounded reach", "declare a reach or a max_shift, or ");
    if (needs.kind == pattern::for_each && (kind == kinds_.end() || kind->second == nullptr))
      refuse_step("a for_each needs whole lines, as a shift does if it has a fill or no max_shift");
    if (kind == kinds_.end())
      refuse_step("a composite step adds one that its `steps` does not list");
    if (steps_.size() == split_terms::most_steps) refuse_step("the call has more than 64 steps");
    steps_.push_back({&step, &lines, kind->second});
  }

  index usual_batch_bytes() const {
    namespace tuned = tuning::split;
    const device_limits& limits = call_.on().limits();
    const index share = held_.size() * index{sizeof(T)};
    if (limits.gpu) {
      return clamped(share / (tuned::batches_per_rank * blocks_.ranks()),
                     tuned::least_gpu_batch_bytes, tuned::most_gpu_batch_bytes);
    }
    return limits.units == 1 ? tuned::cpu_batch_bytes
                             : tuned::shared_cpu_batch_bytes * limits.units;
  }

  index lines_in(index bytes) const {
    const index points = blocks_.own().count;
    return points == 0 ? largest_index : bytes / (points * index{sizeof(T)});
  }

  /// A sweep before a map can write between the map's halos, which saves copying the block there.
  /// Only the last two steps do so, since few batches can have that buffer at once.
  bool hands_over(std::size_t step, const split_terms& agreed) const {
    if (step + 2 != steps_.size() || blocks_.own().count == 0) return false;
    const step_needs& needs = steps_[step].bound->needs;
    return needs.kind != pattern::map && !needs.reduces &&
           steps_[step + 1].bound->needs.kind == pattern::map &&
           is_copied_whole(blocks_.own().count, agreed.reaches[step + 1]);
  }

  const split_programs& make_programs(const split_terms& agreed) {
    namespace tuned = tuning::split;
    const dims strides = order_.of(held_.strides());
    const line_batches batches(order_.of(held_.shape()), strides, order_.place,
                               -agreed.negated_batch_lines);
    // A state goes to the last rank and comes back before its batch is done.
    index slots = blocks_.ranks() == 1 ? 1 : tuned::least_slots;
    for (const split_step& each : steps_) {
      if (each.bound->needs.kind != pattern::map)
        slots = lesser<index>(2 * blocks_.ranks() + 2, tuned::most_slots);
    }
    auto& programs = call_.objects().template make<split_programs>(
        call_.on(), batches, lesser(slots, batches.count()), index{sizeof(T)});
    const view<const index> first_line = upload_first_lines(programs);
    const bool relays = batches.count() >= tuned::least_relayed_batches_per_rank * blocks_.ranks();
    const auto write = [&](batch_program& program, const dims& shape) {
      programs.buffers.go_back_to(1);
      view<T> padded(nullptr, {0});
      for (std::size_t k = 0; k < steps_.size(); ++k) {
        if (hands_over(k, agreed)) {
          dims with_halos = shape;
          with_halos[order_.place] += 2 * agreed.reaches[k + 1];
          padded = program.buffer<T>(with_halos, batch_buffer::kind::lent);
        }
        steps_[k].add({program,
                       blocks_,
                       {held_.data(), shape, strides},
                       order_.place,
                       first_line,
                       *steps_[k].lines,
                       agreed.reaches[k],
                       relays,
                       padded},
                      steps_[k].bound->bytes);
      }
    };
    write(programs.for_full, batches.full_shape());
    dims one_point = batches.full_shape();
    programs.summary = {.schedule = schedule::streamed,
                        .reason = "only a block of each line is here, and a tile is a batch",
                        .chunk = std::exchange(one_point[order_.place], 1),
                        .groups = batches.count(),
                        .round_trips = static_cast<double>(steps_.size()),
                        .round_trips_reason = "each step takes a batch in turn"};
    programs.summary.columns = checked_size(one_point, 1);
    if (batches.has_short_batches()) write(programs.for_short, batches.short_shape());
    return programs;
  }

  /// Returns the first batch's entry.
  view<const index> upload_first_lines(split_programs& programs) const {
    std::vector<index> firsts;
    for (index k = 0; k < programs.batches.count(); ++k)
      firsts.push_back(programs.batches[k].first_line);
    const view<index> entry = programs.for_full.buffer<index>({1}, batch_buffer::kind::each_batch);
    device& on = device_of(call_.on());
    on.copy(entry.data(), firsts.data(), std::ssize(firsts) * index{sizeof(index)},
            transfer::to_device);
    on.synchronize();
    return entry;
  }

  using known_kind = std::pair<const void*, add_function>;

  view<T> held_;
  int axis_;
  line_blocks blocks_;
  memory_order order_;
  view<T> shown_;
  held_points points_;
  call_builder call_;
  std::vector<known_kind> kinds_;
  plain_list<requested_trip*> trips_;
  std::vector<split_step> steps_;
};

}  // namespace bkma::detail
