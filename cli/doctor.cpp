#include "command.hpp"
#include "common/failure.hpp"
#include "doctor/drivers.hpp"
#include "doctor/trials.hpp"
#include "numbers.hpp"

#include <fmt/core.h>

#include <csignal>

namespace bkma::cli {
namespace {

struct doctor_flags {
  bool as_json = false;
  std::string timeout = "25";
  std::string driver_task;
};

struct examination {
  doctor::machine here;
  std::vector<doctor::finding> findings;

  bool gpu_usable() const {
    return std::ranges::count(findings, "gpu", &doctor::finding::ran_on) > 0;
  }

  /// Those of the cards that are here. A toolchain that does not build never meets them.
  std::vector<doctor::diagnosis> driver_faults() const {
    std::vector<doctor::diagnosis> faults;
    if (here.nvidia_fault && (here.has(doctor::vendor::nvidia) || here.cards.empty()))
      faults.push_back(*here.nvidia_fault);
    if (here.amd_fault && here.has(doctor::vendor::amd)) faults.push_back(*here.amd_fault);
    return faults;
  }
};

constexpr const char* non_free_note =
    "Debian has NVIDIA's packages only once its sources list contrib, non-free and "
    "non-free-firmware, and `sudo apt update` has run.";

json or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json json_of(const doctor::diagnosis& found) {
  return {
      {"verdict", to_string(found.verdict)}, {"detail", found.detail}, {"remedy", found.remedy}};
}

json json_of(const examination& all) {
  json facts{
      {"gpu_usable", all.gpu_usable()}, {"gpus", json::array()}, {"driver_faults", json::array()}};
  for (const doctor::card& each : all.here.cards) {
    facts["gpus"].push_back(
        {{"name", each.name},
         {"driver", or_null(each.driver)},
         {"architecture",
          or_null(each.capability > 0 ? fmt::format("sm_{}", each.capability) : "")}});
  }
  for (const doctor::diagnosis& each : all.driver_faults())
    facts["driver_faults"].push_back(json_of(each));
  for (const doctor::finding& each : all.findings) {
    json entry{{"name", each.name},
               {"ran_on", or_null(each.ran_on)},
               {"compile_line", or_null(each.compile_line)}};
    entry.update(json_of(each));
    facts["toolchains"].push_back(entry);
  }
  return facts;
}

std::string text_of(const std::string& name, const doctor::diagnosis& found,
                    const std::string& tried) {
  std::string words = to_string(found.verdict);
  std::ranges::replace(words, '_', ' ');
  std::string text = fmt::format("\n{}: {}\n", name, words);
  const auto add = [&](std::string label, const std::string& entry) {
    std::istringstream lines(entry);
    for (std::string line; std::getline(lines, line); label.clear())
      text += fmt::format("  {:<9}{}\n", label, line);
  };
  add("Tried:", tried);
  if (found.verdict != doctor::verdict::not_installed) add("Found:", found.detail);
  add("Remedy:", found.remedy);
  return text;
}

std::string text_of(const examination& all) {
  std::string text = all.here.cards.empty() ? "GPU: none was found.\n" : "";
  for (const doctor::card& each : all.here.cards) {
    text += fmt::format("GPU: {}{}, with {}.\n", each.name,
                        each.capability > 0 ? fmt::format(" (sm_{})", each.capability) : "",
                        each.driver.empty() ? "no driver" : "the driver " + each.driver);
  }
  for (const doctor::diagnosis& each : all.driver_faults()) text += text_of("driver", each, "");
  std::string working;
  for (const doctor::finding& each : all.findings) {
    text += text_of(each.name, each, each.compile_line);
    if (each.ran_on == "gpu") working += (working.empty() ? "" : ", ") + each.name;
  }
  if (text.find(" nvidia-") != std::string::npos) text += fmt::format("\n{}\n", non_free_note);
  return text + (all.gpu_usable() ? "\nA kernel ran on the GPU with: " + working + ".\n"
                                  : "\nNo kernel ran on a GPU.\n");
}

examination examine(double seconds) {
  doctor::workshop shop{std::chrono::duration<double>(seconds)};
  tell_user("Building and running a small kernel with each toolchain...");
  const doctor::machine here = doctor::survey(shop);
  return {here, doctor::try_everything(shop, here)};
}

/// Gives the exit status.
int run_doctor(const doctor_flags& flags) {
  const double seconds = parse_real("--timeout", flags.timeout);
  if (seconds <= 0) apps::fail("--timeout is {}, but must be above 0", flags.timeout);
  const examination all = examine(seconds);
  const int signal = doctor::workshop::interruption();
  if (signal == SIGINT) end_by_interrupt();
  if (signal != 0) return 128 + signal;
  fmt::print("{}", flags.as_json ? json_text(json_of(all), 2) + "\n" : text_of(all));
  return all.gpu_usable() ? 0 : 1;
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
    exit_with(run_doctor(*flags));
  });
}

}  // namespace bkma::cli
