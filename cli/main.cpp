#include "command.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  CLI::App app("Batched kernels with memory allocations", "bkma");
  app.set_version_flag("--version", "bkma " BKMA_VERSION);
  bkma::cli::add_advect(app);
  bkma::cli::add_plan(app);
  bkma::cli::add_bench(app);
  app.require_subcommand(0, 1);
  CLI11_PARSE(app, argc, argv);
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return 1;
} catch (const std::exception& failure) {
  std::cerr << "bkma: error: " << failure.what() << '\n';
  return 1;
}
