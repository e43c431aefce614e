#include "advection_case.hpp"
#include "command.hpp"
#include "common/failure.hpp"
#include "numbers.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bkma::cli {
namespace {

struct advect_flags : common_flags {
  std::optional<std::string> file;
  std::optional<std::string> shape;
  std::optional<std::string> steps;
};

void advect(const advect_flags& flags) {
  advection_case problem = flags.file ? read_advection_case(*flags.file) : advection_case{};
  if (flags.shape) problem.shape = parse_shape(*flags.shape);
  if (flags.steps) problem.steps = parse_count("--steps", *flags.steps);
  for (const std::string& note : problem.notes) fmt::print(stderr, "note: {}\n", note);
  const queue on = flags.open_queue(!problem.gpu ? "auto" : (*problem.gpu ? "gpu" : "cpu"));

  const bench::advection_result result = bench::solve_advection(on, problem);
  if (!std::isfinite(result.mean_abs_error))
    apps::fail("the exact solution overflows; check dt and the ranges of x and v");
  const auto size = static_cast<double>(problem.shape[0] * problem.shape[1] * problem.shape[2]);
  const double gb_per_s = 2e-9 * size * sizeof(double) / result.seconds_a_step;
  const double share = result.seconds_a_copy / result.seconds_a_step;
  flags.report(on,
               {{"shape", std::vector(problem.shape.begin(), problem.shape.end())},
                {"steps", problem.steps},
                {"dt", problem.dt},
                {"mean_abs_error", result.mean_abs_error},
                {"seconds_per_step", result.seconds_a_step},
                {"gb_per_s", gb_per_s},
                {"share_of_copy", share},
                {"schedule", to_string(result.plan.schedule)},
                {"scratch_bytes", result.plan.scratch_bytes}},
               fmt::format("Problem:   shape {}, {} steps of {}\n"
                           "Error:     {:.3g} on average, against the exact solution\n"
                           "Speed:     {:.3g} ms a step, {:.0f} GB/s, {:.2f} of a memory copy\n"
                           "Memory:    in place, {}, with {} bytes of scratch\n",
                           to_string(problem.shape), problem.steps, problem.dt,
                           result.mean_abs_error, 1e3 * result.seconds_a_step, gb_per_s, share,
                           to_string(result.plan.schedule), result.plan.scratch_bytes));
}

}  // namespace

void add_advect(CLI::App& parent) {
  const auto flags = std::make_shared<advect_flags>();
  CLI::App* command = add_subcommand(
      parent, "advect", "Solve df/dt + v df/dx = 0, and report the error and the speed", *flags);
  command->add_option("file", flags->file, "An input file of the parallel-advection mini-app")
      ->type_name("FILE.ini");
  command->add_option("--shape", flags->shape, "Velocities, points along x, and a further batch")
      ->type_name("n0,n1,n2");
  command->add_option("--steps", flags->steps, "Time steps")->type_name("N");
  command->callback([flags] { advect(*flags); });
}

}  // namespace bkma::cli
