#include "command.hpp"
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

void explain_plan(const plan_flags& flags) {
  const dims shape = parse_shape(flags.shape);
  shift step{view<const double>(nullptr, {shape[0], 1, shape[2]}), interpolation::lagrange, 5};
  if (flags.max_shift != "any") step.max_shift = parse_real("--max-shift", flags.max_shift);
  const queue on = flags.open_queue();
  const view<double> f(nullptr, shape);
  const index bytes = f.size() * index{sizeof(double)};
  detail::check_fits_memory(bytes, detail::device_of(on));

  const plan_summary plan = preview(on, lines(f, 1), {}, step);
  flags.report(
      on,
      {{"shape", std::vector(shape.begin(), shape.end())},
       {"array_bytes", bytes},
       {"schedule", to_string(plan.schedule)},
       {"reason", plan.reason},
       {"tile", {{"slabs", plan.slabs}, {"points", plan.chunk}, {"columns", plan.columns}}},
       {"stages", plan.stages},
       {"segments", plan.segments},
       {"scratch_bytes", plan.scratch_bytes},
       {"on_chip_bytes", plan.on_chip_bytes},
       {"groups", plan.groups},
       {"threads", plan.threads},
       {"occupancy", plan.occupancy}},
      fmt::format(
          "Work:      a degree-5 shift of each line of {} doubles, in place ({} bytes).\n{}",
          to_string(shape), bytes, to_string(plan)));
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
