#include "commands.hpp"
#include "common/file_system.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <iostream>

namespace bkma::mem {
namespace {

const CLI::Validator from_one = CLI::Range(std::int64_t{1}, std::int64_t{1} << 53).description("");
const CLI::Validator from_zero = CLI::Range(std::int64_t{0}, std::int64_t{1} << 53).description("");

CLI::Option* add_output(CLI::App& app, command_line& given, const std::string& kind) {
  app.add_flag("--overwrite", given.files.overwrite, "Replace the output if it exists");
  app.add_flag("--json", given.as_json, "Print one JSON object instead of text");
  return app.add_option("-o,--output", given.files.output, "Write this file")->type_name(kind);
}

void add_settings(CLI::App& app, command_line& given) {
  app.add_option("--config", given.config,
                 "Changes to the configuration that `bkma-mem config` prints")
      ->type_name("FILE.yaml");
  app.add_option("--set", given.entries, "One change, such as masses.higgs=130")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_weighing(CLI::App& app, command_line& given) {
  app.add_option("events", given.files.events, "LHCO or LHE, gzipped or not")->type_name("FILE");
  add_output(app, given, "FILE.csv")
      ->description("A row for each event. A run that was stopped goes on");
  add_settings(app, given);
  app.add_option("--smear", given.files.smear_seed,
                 "Decay the taus of an LHE file, and smear as the detector would")
      ->type_name("SEED")
      ->check(from_zero);
  app.add_option("--max-events", given.files.most_events, "Stop after the file's first N events")
      ->type_name("N")
      ->check(from_zero);
  app.add_option("--device", given.device,
                 "auto, gpu, cpu[:THREADS], or a back end such as cuda[:INDEX]")
      ->type_name("NAME");
}

CLI::App* add_generate(CLI::App& app, command_line& given) {
  CLI::App* command =
      app.add_subcommand("generate", "Make events of one hypothesis that have the right objects");
  const std::vector<std::string> names(hypothesis_names.begin(), hypothesis_names.end());
  command
      ->add_option_function<std::string>("hypothesis",
                                         [&given, names](const std::string& name) {
                                           given.generated = hypotheses[static_cast<std::size_t>(
                                               std::ranges::find(names, name) - names.begin())];
                                         })
      ->required()
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  add_output(*command, given, "FILE.lhco")->required();
  add_settings(*command, given);
  command->add_option("--events", given.count, "How many (1000)")->type_name("N")->check(from_one);
  command->add_option("--seed", given.seed, "Of the random numbers (0)")
      ->type_name("SEED")
      ->check(from_zero);
  return command;
}

CLI::App* add_plot(CLI::App& app, command_line& given) {
  CLI::App* command =
      app.add_subcommand("plot", "Draw the discriminant and the ROC curves of weighted samples");
  command->add_option("signal", given.signal)->type_name("FILE.csv")->required();
  command->add_option("backgrounds", given.backgrounds)->type_name("FILE.csv")->required();
  add_output(*command, given, "FILE.svg")->required();
  return command;
}

int run_command(int argc, char** argv, const ranks& all) {
  CLI::App app(
      "Weighs events by the Matrix Element Method, for ttH with H to two taus and its backgrounds. "
      "Start it with mpirun for several GPUs.",
      "bkma-mem");
  app.set_version_flag("--version", "bkma-mem " BKMA_VERSION);
  command_line given;
  add_weighing(app, given);
  const CLI::App* generate = add_generate(app, given);
  const CLI::App* plot = add_plot(app, given);
  const CLI::App* config =
      app.add_subcommand("config", "Print the default configuration, which explains its entries");
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty() && (given.files.events.empty() || given.files.output.empty()))
      throw CLI::RequiredError("EVENTS --output FILE.csv");
    if (!app.get_subcommands().empty() && !app.parse_order().empty()) {
      throw CLI::ValidationError(app.parse_order().front()->get_name(),
                                 "not with a subcommand, whose own options go after its name");
    }
  } catch (const CLI::ParseError& stop) {
    return all.leads() && app.exit(stop) != 0 ? 1 : 0;
  }
  if (app.get_subcommands().empty()) weigh_command(given, all);
  if (!all.leads()) return 0;
  if (*generate) generate_command(given);
  if (*plot) plot_command(given);
  if (*config) std::fputs(default_configuration, stdout);
  return 0;
}

int report(const std::exception& failure) {
  std::cerr << std::string("bkma-mem: error: ") + failure.what() + "\n";
  return 1;
}

}  // namespace
}  // namespace bkma::mem

int main(int argc, char** argv) try {
  const std::unique_ptr<bkma::mem::ranks> all = bkma::mem::join_ranks();
  try {
    const int status = bkma::mem::run_command(argc, argv, *all);
    apps::finish_standard_output();
    return status;
  } catch (const std::exception& failure) {
    bkma::mem::report(failure);
    all->abandon();
    return 1;
  }
} catch (const std::exception& failure) {
  return bkma::mem::report(failure);
}
