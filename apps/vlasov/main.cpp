#include "common/file_system.hpp"
#include "job.hpp"
#include "report.hpp"
#include "settings.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <iostream>

namespace vlasov {
namespace {

struct command_line {
  request asked;
  bool as_json = false;
  bool dump_config = false;
};

void add_flags(CLI::App& app, command_line& given) {
  using text = const std::string&;
  request& asked = given.asked;
  app.set_version_flag("--version", "bkma-vlasov " BKMA_VERSION);
  app.add_option("case", asked.case_name, "landau, two-stream, bump-on-tail, or a case file")
      ->type_name("PRESET|CASE.yaml");
  app.add_option("--device", asked.device,
                 "auto, gpu, cpu[:THREADS], or a back end such as cuda[:INDEX]")
      ->type_name("NAME");
  app.add_option("--process-grid", asked.ranks,
                 "The MPI ranks along x,vx or x,y,vx,vy; by default the quickest is chosen")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("N,N[,N,N]");
  app.add_option_function<std::string>(
         "--output", [&](text path) { asked.output = path; },
         "Write the series, snapshots, plots and checkpoints here")
      ->type_name("DIR");
  app.add_option_function<std::string>(
         "--restart", [&](text path) { asked.restart = path; },
         "Go on from the checkpoint of the output folder, or from this one")
      ->expected(0, 1)
      ->type_name("[PATH]");
  app.add_flag("--overwrite", asked.overwrite,
               "Remove an earlier run's files from the output folder");
  app.add_flag("--json", given.as_json, "Print one JSON object instead of text");
  app.add_flag("--dump-config", given.dump_config,
               "Print the case with every default filled in, and stop");
  for (const key& each : keys()) {
    std::string flag = std::string("--") + each.name;
    std::ranges::replace(flag, '_', '-');
    app.add_option_function<std::string>(
           flag, [&](text value) { asked.overrides.emplace_back(each.name, value); }, each.help)
        ->type_name(each.value)
        ->group("The case (--dump-config shows the defaults)");
  }
}

void run_command(int argc, char** argv, const processes& all) {
  CLI::App app(
      "Solves the Vlasov-Poisson equations in 1D1V or 2D2V. Start it with mpirun for several "
      "ranks.",
      "bkma-vlasov");
  command_line given;
  add_flags(app, given);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    if (all.leads()) app.exit(help);
    return;
  }
  job work(given.asked);
  if (given.dump_config) {
    if (all.leads()) print_case(work.plasma(), given.as_json);
    return;
  }
  const outcome found = work.run(all);
  if (all.leads()) print_report(work, found, all, given.as_json);
}

}  // namespace
}  // namespace vlasov

int main(int argc, char** argv) try {
  apps::report_size_limit_as_error();
  vlasov::hdf5::turn_off_locks();
  const std::unique_ptr<vlasov::processes> all = vlasov::join_processes();
  try {
    vlasov::run_command(argc, argv, *all);
    apps::finish_standard_output();
    return 0;
  } catch (const std::exception& failure) {
    all->report_failure(failure.what());
    return 1;
  }
} catch (const std::exception& failure) {
  std::cerr << "bkma-vlasov: error: " << failure.what() << '\n';
  return 1;
}
