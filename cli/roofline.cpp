#include "command.hpp"
#include "files.hpp"
#include "roofline/picture.hpp"

#include <fmt/core.h>

namespace bkma::cli {
namespace {

struct roofline_flags : common_flags {
  std::optional<std::string> picture;
};

json json_of(const std::optional<bench::transfer_rates>& rates) {
  if (!rates) return nullptr;
  return {{"to_device_gb_per_s", rates->to_device_gb_per_s},
          {"to_host_gb_per_s", rates->to_host_gb_per_s}};
}

double share_of_roof(const placed_operator& placed, const bench::hardware_profile& hardware) {
  const double peak = placed.fp64 ? hardware.fp64_gflops.value_or(0) : hardware.fp32_gflops;
  return std::max(placed.gb_per_s / hardware.memory().gb_per_s, placed.gflops() / peak);
}

json json_of(const queue& on, const bench::hardware_profile& hardware,
             const std::vector<placed_operator>& operators) {
  json facts{{"bandwidth_gb_per_s", hardware.memory().gb_per_s},
             {"copy_gb_per_s", hardware.copy_gb_per_s},
             {"fp32_gflops", hardware.fp32_gflops},
             {"fp64_gflops", hardware.fp64_gflops ? json(*hardware.fp64_gflops) : json()},
             {"latency_ns", hardware.memory().latency_ns},
             {"launch_us", hardware.launch_us},
             {"round_trip_us", hardware.round_trip_us},
             {"transfers", json_of(hardware.ordinary_transfers)},
             {"pinned_transfers", json_of(hardware.pinned_transfers)}};
  for (const bench::memory_level& level : hardware.levels) {
    facts["levels"].push_back({{"name", level.name},
                               {"bytes_touched", level.bytes_touched},
                               {"gb_per_s", level.gb_per_s},
                               {"latency_ns", level.latency_ns}});
  }
  for (const bench::crowd& each : hardware.crowds)
    facts["scaling"].push_back({{on.limits().gpu ? "resident_warps" : "threads", each.workers},
                                {"gb_per_s", each.gb_per_s}});
  facts["operators"] = json::array();
  for (const placed_operator& each : operators) {
    facts["operators"].push_back({{"name", each.name},
                                  {"dtype", each.fp64 ? "float64" : "float32"},
                                  {"flops_per_byte", each.flops_per_byte},
                                  {"gflops", each.gflops()},
                                  {"share_of_roof", share_of_roof(each, hardware)}});
  }
  return facts;
}

std::string text_of(const queue& on, const bench::hardware_profile& hardware,
                    const std::vector<placed_operator>& operators) {
  std::string text;
  for (const bench::memory_level& level : hardware.levels) {
    text += fmt::format("{:<11}{:.0f} GB/s; a load alone takes {:.3g} ns.\n",
                        &level == &hardware.memory() ? "Memory:" : level.name + " cache:",
                        level.gb_per_s, level.latency_ns);
  }
  text += fmt::format("Copy:      {:.0f} GB/s by {}.\n", hardware.copy_gb_per_s,
                      on.limits().gpu ? "the driver" : "memcpy");
  const auto add_peak = [&](const char* type, double gflops) {
    text += fmt::format("{}:      {:.0f} GFLOP/s, for work with over {:.1f} flops a byte.\n", type,
                        gflops, gflops / hardware.memory().gb_per_s);
  };
  add_peak("FP32", hardware.fp32_gflops);
  if (hardware.fp64_gflops) add_peak("FP64", *hardware.fp64_gflops);
  text += fmt::format("Launch:    {:.1f} µs each, or {:.1f} µs with a wait after each.\n",
                      hardware.launch_us, hardware.round_trip_us);
  const auto add_transfers = [&](const char* memory,
                                 const std::optional<bench::transfer_rates>& rates) {
    if (!rates) return;
    text +=
        fmt::format("Transfers: {:.1f} GB/s to the device and {:.1f} back, with {} host memory.\n",
                    rates->to_device_gb_per_s, rates->to_host_gb_per_s, memory);
  };
  add_transfers("ordinary", hardware.ordinary_transfers);
  add_transfers("pinned", hardware.pinned_transfers);

  std::string speeds = fmt::format("{:<16}", "GB/s");
  text += fmt::format("\n{:<16}", on.limits().gpu ? "resident warps" : "threads");
  for (const bench::crowd& each : hardware.crowds) {
    text += fmt::format("{:>6}", each.workers);
    speeds += fmt::format("{:>6.0f}", each.gb_per_s);
  }
  text += fmt::format("\n{}\n\n{:<27}{:>13}{:>10}{:>15}\n", speeds, "operator", "flops a byte",
                      "GFLOP/s", "share of roof");
  for (const placed_operator& each : operators) {
    text +=
        fmt::format("{} {:<22}{:>13.2f}{:>10.0f}{:>15.2f}\n", each.fp64 ? "FP64" : "FP32",
                    each.name, each.flops_per_byte, each.gflops(), share_of_roof(each, hardware));
  }
  return text;
}

void draw_roofline(const roofline_flags& flags) {
  const queue on = flags.open_queue();
  if (flags.picture) check_writable(*flags.picture);
  tell_user("Measuring " + on.name() + "...");
  const bench::hardware_profile hardware = bench::measure_hardware(on);
  const std::vector<placed_operator> operators = measure_operators(on);
  if (flags.picture) write_file(*flags.picture, roofline_picture(on, hardware, operators));
  flags.report(on, json_of(on, hardware, operators), text_of(on, hardware, operators));
}

}  // namespace

void add_roofline(CLI::App& parent) {
  const auto flags = std::make_shared<roofline_flags>();
  CLI::App* command = add_subcommand(
      parent, "roofline", "Measure what a device can do at best, and how near the operators come",
      *flags);
  command->add_option("--svg", flags->picture, "Draw it in this file")->type_name("FILE");
  command->callback([flags] { draw_roofline(*flags); });
}

}  // namespace bkma::cli
