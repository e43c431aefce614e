#include "command.hpp"
#include "common/file_system.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <iostream>

namespace {

bool watches(int argc, char** argv) { return argc >= 2 && std::string_view(argv[1]) == "watch"; }

/// Where `watch`'s program starts. CLI11 never sees it, as it would split and unquote its
/// arguments.
int end_of_options(int argc, char** argv) {
  if (!watches(argc, argv)) return argc;
  int end = 2;
  while (end < argc && argv[end][0] == '-' && std::string_view(argv[end]) != "--") ++end;
  return end;
}

/// Gives the exit status.
int run_subcommand(CLI::App& app, int argc, char** argv) {
  CLI11_PARSE(app, argc, argv);
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const int options = end_of_options(argc, argv);
  const bool separated = options < argc && std::string_view(argv[options]) == "--";
  CLI::App app("Batched kernels with memory allocations", "bkma");
  app.set_version_flag("--version", "bkma " BKMA_VERSION);
  bkma::cli::add_doctor(app);
  bkma::cli::add_watch(app, {argv + options + (separated ? 1 : 0), argv + argc});
  bkma::cli::add_roofline(app);
  bkma::cli::add_plan(app);
  bkma::cli::add_advect(app);
  bkma::cli::add_bench(app);
  app.require_subcommand(0, 1);
  // A watched program must get its signals as the caller left them.
  if (!watches(argc, argv)) apps::report_size_limit_as_error();
  const int status = run_subcommand(app, options, argv);
  apps::finish_standard_output();
  return status;
} catch (const std::exception& failure) {
  std::cerr << "bkma: error: " << failure.what() << '\n';
  return 1;
}
