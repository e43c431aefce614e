#include "child.hpp"
#include "command.hpp"
#include "common/failure.hpp"
#include "common/file_system.hpp"
#include "files.hpp"
#include "watch/activity.hpp"
#include "watch/log.hpp"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <fstream>

namespace bkma::cli {
namespace {

struct watch_flags {
  bool as_json = false;
  bool require_gpu = false;
};

struct watched_run : ending {
  double seconds;
  watch::activity seen;
};

variables hooks_for(const std::filesystem::path& log) {
  const std::filesystem::path libraries =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / BKMA_WATCH_LIBRARIES)
          .lexically_normal();
  const std::string audit = libraries / "libbkma-audit.so";
  if (!std::filesystem::exists(audit))
    apps::fail("{} is missing; install bkma with `cmake --install`", audit);
  if (audit.find(':') != std::string::npos)
    apps::fail("the loader cannot take {}, as the path has a colon", audit);
  // With an auditor, the loader has only this much room for the thread-local data of a program's
  // libraries.
  variables hooks{{"LD_AUDIT", audit}, {"GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=16384"}};
  for (auto& [name, value] : hooks) {
    if (const auto callers = environment_variable(name.c_str())) value += ":" + *callers;
  }
  hooks[watch::log_variable] = log;
  if (exists(libraries / watch::injection_library))
    hooks[watch::injection_variable] = libraries / watch::injection_library;
  return hooks;
}

/// The libraries inside the program cannot tell of a record that they failed to write.
bool has_room(const std::filesystem::path& log) {
  // More than the rest of the file's last block.
  constexpr std::size_t trial_bytes = 65536;
  return !(std::ofstream(log, std::ios::app) << std::string(trial_bytes, '\n') << std::flush)
              .fail();
}

watched_run run_watched(const arguments& program) {
  const temporary_folder folder;
  const std::filesystem::path log = folder.path() / "log";
  if (!std::ofstream(log))
    throw std::system_error(apps::last_error().code(), "cannot write " + log.string());
  const variables hooks = hooks_for(log);
  const auto start = std::chrono::steady_clock::now();
  const ending end = run_in_foreground(program, hooks);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  apps::report_size_limit_as_error();
  std::stringstream lines;
  lines << std::ifstream(log).rdbuf();
  if (const auto outer_log = environment_variable(watch::log_variable))
    watch::append_to_log(outer_log->c_str(), lines.str());
  watch::activity seen = watch::read_activity(
      lines, hooks.contains(watch::injection_variable)
                 ? "it loaded CUDA with CUDA_INJECTION64_PATH changed, as another profiler would"
                 : "it loaded CUDA, but this bkma was built with no CUPTI; install libcupti-dev "
                   "and build it again");
  if (end.left_processes) seen.blind_spots.emplace_back("it left processes running");
  if (!has_room(log))
    seen.blind_spots.emplace_back(
        "the temporary folder is full, so records may be lost; set TMPDIR");
  return {end, time.count(), seen};
}

json json_of(const watched_run& run, const watch::judgement& found) {
  json facts{{"verdict", found.verdict},
             {"explanation", found.explanation},
             {"blind_spots", run.seen.blind_spots},
             {"exit_status", run.status},
             {"seconds", run.seconds},
             {"gpu_span_seconds", run.seen.span_seconds},
             {"kernels", json::array()},
             {"transfers", json::array()}};
  for (const watch::entry& each : run.seen.kernels)
    facts["kernels"].push_back(
        {{"name", each.name}, {"count", each.count}, {"seconds", each.seconds}});
  for (const watch::entry& each : run.seen.transfers)
    facts["transfers"].push_back({{"direction", each.name},
                                  {"count", each.count},
                                  {"seconds", each.seconds},
                                  {"bytes", each.bytes}});
  return facts;
}

std::string text_of(const watched_run& run, const watch::judgement& found) {
  using watch::duration_text;
  constexpr std::size_t most_kernels = 12;
  constexpr std::size_t longest_name = 80;
  std::string text = fmt::format("\nbkma watch: the program took {}, and ended with status {}.\n",
                                 duration_text(run.seconds), run.status);
  const auto add_row = [&](const watch::entry& each, const std::string& what) {
    text += fmt::format("{:>10}{:>11}{:>11}  {}\n", each.count, duration_text(each.seconds),
                        duration_text(each.seconds / static_cast<double>(each.count)), what);
  };
  const std::vector<watch::entry>& kernels = run.seen.kernels;
  if (!kernels.empty() || !run.seen.transfers.empty())
    text += fmt::format("{:>10}{:>11}{:>11}\n", "count", "in all", "each");
  for (std::size_t k = 0; k < std::min(kernels.size(), most_kernels); ++k) {
    const std::string& name = kernels[k].name;
    add_row(kernels[k],
            "kernel " + name.substr(0, longest_name) + (name.size() > longest_name ? "..." : ""));
  }
  if (kernels.size() > most_kernels)
    text += fmt::format("{:34}and {} more kernels, which --json lists\n", "",
                        kernels.size() - most_kernels);
  for (watch::entry each : run.seen.transfers) {
    std::ranges::replace(each.name, '_', ' ');
    add_row(each,
            fmt::format("copy {}, {:.4g} MB", each.name, 1e-6 * static_cast<double>(each.bytes)));
  }
  text += found.explanation + "\n";
  for (const std::string& reason : run.seen.blind_spots)
    text += fmt::format("Not observed: {}.\n", reason);
  return text;
}

/// Gives the exit status.
int watch_program(const watch_flags& flags, const arguments& program) try {
  const watched_run run = run_watched(program);
  const watch::judgement found = watch::judge(run.seen);
  const bool unmet = flags.require_gpu && run.seen.kernels.empty();
  const std::string report =
      flags.as_json
          ? "\n" + json_text(json_of(run, found)) + "\n"
          : text_of(run, found) + (unmet ? "--require-gpu fails, as no kernel was seen.\n" : "");
  // Nobody wants a report whose stream is closed, but one that a full disk has cut is a failure.
  std::signal(SIGPIPE, SIG_IGN);
  const bool cut = std::fputs(report.c_str(), stderr) < 0 && errno != EPIPE && errno != EBADF;
  if (run.interrupted) end_by_interrupt();
  return run.status == 0 && (unmet || cut) ? 1 : run.status;
} catch (const cannot_start& failure) {
  tell_user(fmt::format("bkma: error: {}", failure.what()));
  return failure.code() == std::errc::no_such_file_or_directory ? 127 : 126;
}

}  // namespace

void add_watch(CLI::App& parent, const arguments& program) {
  const auto flags = std::make_shared<watch_flags>();
  CLI::App* command = add_subcommand(
      parent, "watch", "Run a program, and report its GPU kernels and transfers", flags->as_json);
  command->footer("The program follows the options: bkma watch [OPTIONS] -- PROGRAM ARGS...");
  command->add_flag("--require-gpu", flags->require_gpu, "Fail unless a kernel was seen to run");
  command->callback([flags, program] {
    if (program.empty()) apps::fail("name a program: bkma watch -- PROGRAM ARGS...");
    exit_with(watch_program(*flags, program));
  });
}

}  // namespace bkma::cli
