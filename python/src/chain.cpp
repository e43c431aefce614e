#include "chain.hpp"

#include <algorithm>

namespace bkma::python {
namespace {

using own_steps = std::span<const own_step* const>;

bool is_reduce(const chain_link& link) {
  const auto* own = std::get_if<own_step>(&link);
  return own != nullptr && own->compiled.outline.needs.reduces;
}

/// As `can_overlap` says of works.
bool can_overlap(own_steps steps) {
  const auto fades = [](const own_step* step) { return step->compiled.outline.fades; };
  return std::ranges::all_of(steps.first(steps.size() - 1), fades) &&
         (steps.back()->compiled.outline.needs.has_reach ||
          (steps.size() > 1 && fades(steps.back())));
}

/// Does at run time what `plan_call`, `add_chain` and `add_trip` do with types.
class chain_planner {
 public:
  chain_planner(const chain& steps, const queue& on, const buffer& input, const buffer& output,
                int axis, bool preview)
      : chain_(steps),
        input_(input),
        output_(output),
        axis_(axis),
        on_card_(on.limits().gpu),
        stock_(new kernel_stock{steps.kernels}),
        call_(on, lines_between(input, output, steps.types, !only_reads()), {}, preview) {
    for (const chain_link& link : chain_.links) {
      if (const auto* built_in = std::get_if<built_in_link>(&link))
        element_type_ = built_in->element_type;
    }
  }

  std::shared_ptr<detail::planned_call> plan() {
    if (element_type_ != nullptr) {
      add_trips_to_join();
      return call_.finish();
    }
    std::vector<const own_step*> steps;
    steps.reserve(chain_.links.size());
    for (const chain_link& link : chain_.links) steps.push_back(&std::get<own_step>(link));
    if (chain_.between) {
      add_trips_through(*chain_.between, steps);
    } else {
      add_trip(steps, input_, output_, chain_.types, !only_reads());
    }
    return call_.finish();
  }

  const kernel_stock& stock() const { return *stock_; }
  std::vector<std::span<std::byte>> numbers;

 private:
  bool only_reads() const { return &input_ == &output_ && is_reduce(chain_.links.back()); }

  detail::untyped_lines lines_between(const buffer& input, const buffer& output,
                                      const element_spellings& types, bool changes) const {
    if (types.working == "no_element") return {items(input.shape()[0]), true};
    detail::untyped_lines all(line_set<std::byte>(input.first_bytes(), output.first_bytes(), axis_),
                              changes);
    all.input = all.input.with_elements_of(input.element_bytes());
    all.output = all.output.with_elements_of(output.element_bytes());
    if (!input.has_type_of(output)) all.in_place = all.input.written = false;
    all.working_bytes = types.working_bytes;
    all.converted_input_bytes = types.input == types.working ? 0 : input.element_bytes();
    all.converted_output_bytes = types.output == types.working ? 0 : output.element_bytes();
    return all;
  }

  void add_trips_through(const buffer& between, own_steps steps) {
    for (const own_step* const& step : steps) {
      const bool reads_input = &step == &steps.front();
      const bool reduces = step->compiled.outline.needs.reduces;
      const bool writes_output = &step == &steps.back() && !reduces;
      element_spellings types = chain_.types;
      if (!reads_input) types.input = types.working;
      if (!writes_output) types.output = types.working;
      add_trip({&step, 1}, reads_input ? input_ : between, writes_output ? output_ : between, types,
               !reduces);
    }
  }

  /// Each step asks for its own trips, and the run time joins those that fit on chip together.
  void add_trips_to_join() {
    const detail::kernel_set* joining = on_card_ ? joining_kernels() : &detail::no_kernels;
    recipe passes(call_);
    const buffer* input = &input_;
    for (const chain_link& link : chain_.links) {
      if (const auto* own = std::get_if<own_step>(&link)) {
        add_trip({&own, 1}, *input, output_, chain_.types, !is_reduce(link));
      } else {
        std::get<built_in_link>(link).add(passes, *input, output_, axis_);
      }
      input = &output_;
      call_.let_next_trip_join(joining);
    }
  }

  const detail::kernel_set* joining_kernels() {
    std::vector<kernel_place> places;
    for (const chain_link& link : chain_.links) {
      if (const auto* own = std::get_if<own_step>(&link)) {
        places.push_back({own->type()});
      } else {
        const std::vector<kernel_place>& more = std::get<built_in_link>(link).places;
        places.insert(places.end(), more.begin(), more.end());
      }
    }
    if (places.empty()) return &detail::no_kernels;
    auto& set = call_.objects().make<card_kernel_set>(chain_.types, std::move(places), stock_);
    set.working_type = set.input_type = element_type_;
    return &set;
  }

  void add_trip(own_steps steps, const buffer& input, const buffer& output,
                const element_spellings& types, bool changes) {
    const detail::untyped_lines lines = lines_between(input, output, types, changes);
    detail::trip_binder binder(call_, lines, kernels_for(steps, types), detail::trip_stage::work,
                               true);
    const std::string& working = chain_.types.working;
    const element_spellings unconverted{working, working, working, chain_.types.working_bytes};
    for (const own_step* const& step : steps)
      numbers.push_back(
          step->bind(binder, kernels_for({&step, 1}, unconverted), lines.working_bytes));
  }

  const detail::kernel_set* kernels_for(own_steps steps, const element_spellings& types) {
    detail::kernel_set& set = on_card_ ? card_kernels_for(steps, types) : cpu_kernels_for(steps);
    set.working_type = set.input_type = element_type_;
    set.overlaps = can_overlap(steps);
    for (const own_step* step : steps) {
      const team_kind suits = step->compiled.outline.suits;
      if (detail::runs_on(suits, on_card_)) continue;
      set.suits = suits;
      set.cpu.exist = false;
      set.gpu_backend = backend::cpu;
    }
    return &set;
  }

  detail::kernel_set& card_kernels_for(own_steps steps, const element_spellings& types) {
    std::vector<kernel_place> places;
    for (const own_step* step : steps) places.push_back({step->type()});
    auto& set = call_.objects().make<card_kernel_set>(types, std::move(places), stock_);
    // Any other sweep takes that kernel when it can, as it compiles in half the time.
    if (steps[0]->compiled.outline.needs.closed)
      set.gpu[static_cast<int>(detail::gpu_kernel::serial_sweep)] = nullptr;
    return set;
  }

  /// The first step's library has the trip's copies, and this module has the threads.
  detail::kernel_set& cpu_kernels_for(own_steps steps) {
    auto& set = call_.objects().make<detail::kernel_set>();
    static_cast<detail::cpu::kernel_entries&>(set.cpu) = steps[0]->compiled.cpu;
    set.cpu.exist = true;
    if (detail::cpu::threads::parallel)
      set.cpu.share = detail::cpu::share_tasks<detail::cpu::threads>;
    if (steps.size() == 1 && steps[0]->compiled.outline.fades)
      set.cpu.plan_fading = detail::cpu::plan_fading_pass<void>;
    if (steps.size() > 1 && can_overlap(steps))
      set.cpu.plan_fading = detail::cpu::plan_overlapping_pass<void>;
    return set;
  }

  const chain& chain_;
  const buffer& input_;
  const buffer& output_;
  int axis_;
  bool on_card_;
  /// Null unless a step is built in.
  const void* element_type_ = nullptr;
  std::shared_ptr<kernel_stock> stock_;
  detail::call_builder call_;
};

}  // namespace

plan_with_numbers chain::plan_on(const queue& on, const buffer& input, const buffer& output,
                                 int axis) const {
  chain_planner planner(*this, on, input, output, axis, false);
  const plan planned(on, planner.plan());
  if (!planner.stock().missing.empty()) throw missing_kernels{planner.stock().missing};
  return {planned, planner.numbers};
}

plan_summary chain::preview_on(const queue& on, const buffer& input, const buffer& output,
                               int axis) const {
  return chain_planner(*this, on, input, output, axis, true).plan()->summary;
}

}  // namespace bkma::python
