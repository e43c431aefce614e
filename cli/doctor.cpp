#include "command.hpp"
#include "doctor/drivers.hpp"
#include "doctor/trials.hpp"
#include "numbers.hpp"

#include <fmt/core.h>

namespace bkma::cli {
namespace {

struct doctor_flags {
  bool as_json = false;
  std::string timeout = "25";
  std::string driver_task;
};

json or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json json_of(const doctor::machine& here, const std::vector<doctor::finding>& findings,
             bool usable) {
  json facts{{"gpu_usable", usable}, {"gpus", json::array()}};
  for (const doctor::card& each : here.cards) {
    facts["gpus"].push_back(
        {{"name", each.name},
         {"driver", or_null(each.driver)},
         {"architecture",
          or_null(each.capability > 0 ? fmt::format("sm_{}", each.capability) : "")}});
  }
  for (const doctor::finding& each : findings) {
    facts["toolchains"].push_back({{"name", each.name},
                                   {"verdict", to_string(each.verdict)},
                                   {"ran_on", or_null(each.ran_on)},
                                   {"detail", each.detail},
                                   {"remedy", each.remedy},
                                   {"compile_line", or_null(each.compile_line)}});
  }
  return facts;
}

void print_entry(std::string label, const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); label.clear())
    fmt::print("  {:<9}{}\n", label, line);
}

void print_findings(const doctor::machine& here, const std::vector<doctor::finding>& findings,
                    bool usable) {
  if (here.cards.empty()) fmt::print("GPU: none was found.\n");
  for (const doctor::card& each : here.cards) {
    fmt::print("GPU: {}{}, with {}.\n", each.name,
               each.capability > 0 ? fmt::format(" (sm_{})", each.capability) : "",
               each.driver.empty() ? "no driver" : "the driver " + each.driver);
  }
  std::string working;
  for (const doctor::finding& each : findings) {
    std::string words = to_string(each.verdict);
    std::ranges::replace(words, '_', ' ');
    fmt::print("\n{}: {}\n", each.name, words);
    print_entry("Tried:", each.compile_line);
    if (each.verdict != doctor::verdict::not_installed) print_entry("Found:", each.detail);
    print_entry("Remedy:", each.remedy);
    if (each.ran_on == "gpu") working += (working.empty() ? "" : ", ") + each.name;
  }
  fmt::print("\n{}\n",
             usable ? "A kernel ran on the GPU with: " + working + "." : "No kernel ran on a GPU.");
}

/// Gives the exit status.
int examine(const doctor_flags& flags) {
  const double seconds = parse_real("--timeout", flags.timeout);
  if (seconds <= 0) detail::refuse("--timeout is ", flags.timeout, ", but must be above 0");
  doctor::workshop shop{std::chrono::duration<double>(seconds)};
  fmt::print(stderr, "Building and running a small kernel with each toolchain...\n");
  const doctor::machine here = doctor::survey(shop);
  const std::vector<doctor::finding> findings = doctor::try_everything(shop, here);
  if (const int signal = doctor::workshop::interruption()) return 128 + signal;
  const bool usable = std::ranges::count(findings, "gpu", &doctor::finding::ran_on) > 0;
  if (flags.as_json) {
    fmt::print("{}\n", json_text(json_of(here, findings, usable), 2));
  } else {
    print_findings(here, findings, usable);
  }
  return usable ? 0 : 1;
}

}  // namespace

void add_doctor(CLI::App& parent) {
  const auto flags = std::make_shared<doctor_flags>();
  CLI::App* command = add_subcommand(
      parent, "doctor",
      "Find out which toolchains really run a kernel on a GPU, and how to mend the others",
      flags->as_json);
  command->add_option("--timeout", flags->timeout, "Stop what has not finished by then")
      ->type_name("SECONDS")
      ->capture_default_str();
  command->add_option("--driver-task", flags->driver_task)->group("");
  command->callback([flags] {
    if (!flags->driver_task.empty()) return doctor::do_driver_task(flags->driver_task);
    exit_with(examine(*flags));
  });
}

}  // namespace bkma::cli
