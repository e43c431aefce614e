#include "case_text.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <span>

namespace vlasov {
namespace {

/// Reads back to the same bits. Without a point, YAML 1.1 would take 1e-05 for a word.
std::string exactly(double value) {
  std::string text = fmt::format("{}", value);
  if (text.find('e') != std::string::npos && text.find('.') == std::string::npos)
    text.insert(text.find('e'), ".0");
  return text;
}

std::string in_quotes(const std::string& text) {
  YAML::Emitter out;
  out << YAML::DoubleQuoted << text;
  return out.c_str();
}

template <class Range, class Write>
std::string list_of(const Range& entries, const Write& write) {
  std::vector<std::string> texts;
  for (const auto& each : entries) texts.push_back(write(each));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string population_text(const population& each) {
  return fmt::format("{{density: {}, speed: {}, temperature: {}}}", exactly(each.density),
                     exactly(each.speed), exactly(each.temperature));
}

/// The keys that the electrons have in common with other species.
std::vector<std::string> entries_for(const species& kind, std::span<const index> grid) {
  std::vector<std::string> entries{"amplitude: " + exactly(kind.amplitude),
                                   "populations: " + list_of(kind.populations, population_text),
                                   fmt::format("grid: [{}]", fmt::join(grid, ", ")),
                                   "v_max: " + list_of(kind.v_max, exactly)};
  if (kind.collision_rate > 0) {
    entries.push_back("collision_rate: " + exactly(kind.collision_rate));
    entries.push_back("collision_temperature: " + exactly(kind.collision_temperature));
  }
  return entries;
}

std::string species_text(const species& kind, std::size_t dims) {
  const index grid[] = {kind.vx.points, kind.vy.points};
  return fmt::format("{{name: {}, mass: {}, charge: {}, {}}}", in_quotes(kind.name),
                     exactly(kind.mass), exactly(kind.charge),
                     fmt::join(entries_for(kind, {grid, dims}), ", "));
}

std::string wave_text(const external_wave& wave, std::size_t dims) {
  return fmt::format("{{amplitude: {}, mode: [{}], frequency: {}, phase: {}, ramp: {}, until: {}}}",
                     list_of(std::span(wave.amplitude.data(), dims), exactly),
                     fmt::join(std::span(wave.mode.data(), dims), ", "), exactly(wave.frequency),
                     exactly(wave.phase), exactly(wave.ramp), exactly(wave.until));
}

std::string further_physics(const plasma_case& run) {
  const auto dims = static_cast<std::size_t>(run.dims);
  std::string text;
  if (run.plasma.size() > 1) {
    const auto write = [&](const species& kind) { return species_text(kind, dims); };
    text += "species: " + list_of(std::span(run.plasma).subspan(1), write) + "\n";
  }
  if (!run.external_field.empty()) {
    const auto write = [&](const external_wave& wave) { return wave_text(wave, dims); };
    text += "external_field: " + list_of(run.external_field, write) + "\n";
  }
  if (run.magnetic_field != 0) text += "magnetic_field: " + exactly(run.magnetic_field) + "\n";
  if (!run.initial_file.empty()) text += "initial: " + in_quotes(run.initial_file) + "\n";
  return text;
}

}  // namespace

std::string as_case_file(const plasma_case& run) {
  const bkma::dims grid = run.grid();
  return fmt::format(
      "dims: {}\nk: {}\nmode: {}\n{}\n{}interpolation: {}\ndegree: {}\ndt: {}\n"
      "steps: {}\nfit_window: [{}, {}]\nsnapshot_every: {}\ncheckpoint_every: {}\n",
      run.dims, run.k, run.mode,
      fmt::join(entries_for(run.electrons(), {grid.begin(), grid.end()}), "\n"),
      further_physics(run), run.splines ? "spline" : "lagrange", run.degree, exactly(run.dt),
      run.steps, exactly(run.fit_window.from), exactly(run.fit_window.to), run.snapshot_every,
      run.checkpoint_every);
}

}  // namespace vlasov
