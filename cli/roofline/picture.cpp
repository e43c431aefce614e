#include "picture.hpp"

#include "common/chart.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bkma::cli {
namespace {

constexpr const char* fp32_colour = "#1b6ca8";
constexpr const char* fp64_colour = "#d1541f";
constexpr double least_intensity = 0.01;
constexpr double most_intensity = 1000;

charts::point logarithms(double flops_per_byte, double gflops) {
  return {std::log10(flops_per_byte), std::log10(gflops)};
}

std::vector<charts::point> outline(const bench::roof& roof) {
  return {logarithms(least_intensity, least_intensity * roof.gb_per_s),
          logarithms(roof.ridge(), roof.gflops), logarithms(most_intensity, roof.gflops)};
}

charts::chart roofline_chart(const queue& on, const bench::hardware_profile& hardware,
                             const std::vector<placed_operator>& operators) {
  const double memory = hardware.memory().gb_per_s;
  double slowest = least_intensity * memory;
  for (const placed_operator& each : operators) slowest = std::min(slowest, each.gflops());
  charts::chart plot("Roofline of " + on.name(),
                     {"flops for each byte moved", std::log10(least_intensity),
                      std::log10(most_intensity), charts::scale::powers},
                     {"GFLOP/s", std::log10(slowest), std::log10(2 * hardware.fp32_gflops),
                      charts::scale::powers});
  constexpr const char* greys[] = {"#ccc", "#999", "#666"};
  for (std::size_t k = 0; k + 1 < hardware.levels.size(); ++k) {
    const bench::memory_level& cache = hardware.levels[k];
    plot.curve(outline({cache.gb_per_s, hardware.fp32_gflops}), greys[k], true,
               fmt::format("reading the {} cache: {:.0f} GB/s", cache.name, cache.gb_per_s));
  }
  const auto add_roof = [&](const char* type, double gflops, const char* colour) {
    plot.curve(outline({memory, gflops}), colour, false,
               fmt::format("{}: memory's {:.0f} GB/s, then {:.0f} GFLOP/s. Dots of this colour are "
                           "operators in {}.",
                           type, memory, gflops, type));
  };
  if (hardware.fp64_gflops) add_roof("FP64", *hardware.fp64_gflops, fp64_colour);
  add_roof("FP32", hardware.fp32_gflops, fp32_colour);
  for (const placed_operator& each : operators)
    plot.dot(logarithms(each.flops_per_byte, each.gflops()), each.fp64 ? fp64_colour : fp32_colour,
             each.name);
  return plot;
}

charts::chart crowd_chart(const queue& on, const bench::hardware_profile& hardware) {
  const bool gpu = on.limits().gpu;
  const bench::memory_level& memory = hardware.memory();
  const auto most = static_cast<double>(hardware.crowds.back().workers);
  std::vector<charts::point> measured{{0, 0}};
  double fastest = memory.gb_per_s;
  for (const bench::crowd& each : hardware.crowds) {
    measured.push_back({static_cast<double>(each.workers), each.gb_per_s});
    fastest = std::max(fastest, each.gb_per_s);
  }
  charts::chart plot(
      gpu ? "More warps hide memory's latency" : "Bandwidth as threads join in",
      {gpu ? "resident warps on each multiprocessor" : "threads", 0, most, charts::scale::counts},
      {"GB/s", 0, 1.1 * fastest});
  plot.curve({{0, memory.gb_per_s}, {most, memory.gb_per_s}}, "#999", true, "memory's bandwidth");
  if (gpu) {
    // Little's law. Each thread reads 16 bytes and writes them.
    const double for_each_warp =
        32 * static_cast<double>(on.limits().units * on.limits().subgroup_size) / memory.latency_ns;
    plot.curve(
        {{0, 0}, {most, most * for_each_warp}}, fp64_colour, true,
        fmt::format("if each load took the {:.0f} ns that it takes alone", memory.latency_ns));
  }
  plot.curve(measured, fp32_colour, false,
             gpu ? "a copy in which each thread has one load in flight" : "an update in place");
  for (std::size_t k = 1; k < measured.size(); ++k) plot.dot(measured[k], fp32_colour, "");
  return plot;
}

}  // namespace

std::string roofline_picture(const queue& on, const bench::hardware_profile& hardware,
                             const std::vector<placed_operator>& operators) {
  return charts::stacked({roofline_chart(on, hardware, operators), crowd_chart(on, hardware)});
}

}  // namespace bkma::cli
