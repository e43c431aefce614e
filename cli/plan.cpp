#include "command.hpp"
#include "measure/hardware/profile.hpp"
#include "numbers.hpp"

#include <bkma/ops/built_in.hpp>
#include <bkma/pattern/plan.hpp>

#include <fmt/core.h>

namespace bkma::cli {
namespace {

struct plan_flags : common_flags {
  std::string shape;
  std::string max_shift = "4";
};

/// Six products and five sums, for a double that is read and written.
constexpr double shift_flops_per_byte = 11.0 / 16;

struct explanation {
  json facts;
  std::string text;
};

/// The planner counts on the most registers that a kernel may have. The driver knows how many.
void explain_occupancy(explanation& said, const device_limits& limits, const plan_summary& plan,
                       const std::optional<detail::kernel_facts>& kernel) {
  const index registers = kernel ? kernel->registers : detail::gpu::registers_of(plan.schedule);
  const auto [groups, limit] =
      detail::residency_of(limits, plan.threads, plan.on_chip_bytes, registers);
  const double occupancy =
      static_cast<double>(groups * plan.threads) / static_cast<double>(limits.threads_per_unit);
  constexpr const char* keys[] = {"threads", "on_chip_memory", "registers"};
  constexpr const char* words[] = {"threads", "on-chip memory", "registers"};
  said.facts.update({{"occupancy", occupancy},
                     {"resident_groups", groups},
                     {"registers", registers},
                     {"occupancy_limit", keys[static_cast<int>(limit)]},
                     {"driver_resident_groups", kernel ? json(kernel->resident_groups) : json()}});
  said.text += fmt::format(
      "Limit:     {}. With {}{} registers a thread, {} groups fit, for {:.0f}% occupancy",
      words[static_cast<int>(limit)], kernel ? "the kernel's " : "an assumed ", registers, groups,
      100 * occupancy);
  said.text += kernel ? fmt::format("; the driver says {}.\n", kernel->resident_groups) : ".\n";
}

void explain_bound(explanation& said, const queue& on) try {
  const bench::roof roof = bench::measure_fp64_roof(on);
  const char* bound = shift_flops_per_byte < roof.ridge() ? "memory" : "arithmetic";
  said.facts.update({{"bound_by", bound},
                     {"flops_per_byte", shift_flops_per_byte},
                     {"ridge_flops_per_byte", roof.ridge()}});
  said.text += fmt::format(
      "Bound by:  {}. The work has {:.2f} flops a byte, and the device can do {:.2f} ({:.0f} "
      "GFLOP/s over {:.0f} GB/s).\n",
      bound, shift_flops_per_byte, roof.ridge(), roof.gflops, roof.gb_per_s);
} catch (const error& failure) {
  if (failure.kind() != error_kind::out_of_memory) throw;
  said.facts["bound_by"] = nullptr;
  said.text += "Bound by:  unknown, as the device has no room free to measure its bandwidth.\n";
}

void explain_plan(const plan_flags& flags) {
  const dims shape = parse_shape(flags.shape);
  shift step{view<const double>(nullptr, {shape[0], 1, shape[2]}), interpolation::lagrange, 5};
  if (flags.max_shift != "any") step.max_shift = parse_real("--max-shift", flags.max_shift);
  const queue on = flags.open_queue();
  const view<double> f(nullptr, shape);
  const index bytes = f.size() * index{sizeof(double)};
  detail::check_fits_memory(bytes, detail::device_of(on));

  const auto work = detail::plan_call<detail::toolchain>(on, lines(f, 1), {}, true, step);
  const plan_summary& plan = work->summary;
  explanation said{
      {{"shape", std::vector(shape.begin(), shape.end())},
       {"array_bytes", bytes},
       {"schedule", to_string(plan.schedule)},
       {"reason", plan.reason},
       {"tile", {{"slabs", plan.slabs}, {"points", plan.chunk}, {"columns", plan.columns}}},
       {"round_trips", plan.round_trips},
       {"round_trips_reason", plan.round_trips_reason},
       {"stages", plan.stages},
       {"segments", plan.segments},
       {"scratch_bytes", plan.scratch_bytes},
       {"on_chip_bytes", plan.on_chip_bytes},
       {"groups", plan.groups},
       {"threads", plan.threads},
       {"occupancy", plan.occupancy},
       {"occupancy_limit", "threads"}},
      fmt::format(
          "Work:      a degree-5 shift of each line of {} doubles, in place ({} bytes).\n{}",
          to_string(shape), bytes, to_string(plan))};
  if (on.limits().gpu)
    explain_occupancy(said, on.limits(), plan, work->inspect(detail::device_of(on)));
  explain_bound(said, on);
  flags.report(on, said.facts, said.text);
}

}  // namespace

void add_plan(CLI::App& parent) {
  const auto flags = std::make_shared<plan_flags>();
  CLI::App* command =
      add_subcommand(parent, "plan", "Explain how an advection of this shape would run", *flags);
  command->add_option("--shape", flags->shape, "The array; lines run along n1")
      ->type_name("n0,n1,n2")
      ->required();
  command->add_option("--max-shift", flags->max_shift, "The largest shift in cells, or 'any'")
      ->type_name("CELLS")
      ->capture_default_str();
  command->callback([flags] { explain_plan(*flags); });
}

}  // namespace bkma::cli
