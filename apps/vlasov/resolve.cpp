// Linear theory says how fast the wave will change, and the defaults follow from that.
#include "resolve.hpp"

#include "failure.hpp"
#include "linear_theory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace vlasov {
namespace {

using std::numbers::pi;

constexpr range counts{1, 1e9};
/// A position's velocities are one chunk of an HDF5 file, which must stay under 4 GiB.
constexpr index most_velocities = index{1} << 28;
constexpr index most_positions = index{1} << 24;

/// To two digits, as a person would choose it.
double tidy(double value) { return std::stod(fmt::format("{:.1e}", value)); }

double tidy_above(double value) {
  const double digit = std::pow(10, std::floor(std::log10(value)) - 1);
  return tidy(std::ceil(value / digit - 1e-9) * digit);
}

index multiple_above(double value, index unit) {
  return static_cast<index>(std::ceil(value / static_cast<double>(unit))) * unit;
}

/// Slower growth would not saturate in any run of a sensible length.
bool grows(const plasma_case& run) { return run.theory.imag() > 0.02; }

void choose_plasma(const settings& given, plasma_case& run) {
  const std::string preset = given.word("preset", presets);
  const bool two_stream = preset == "two-stream";
  const bool bump = preset == "bump-on-tail";
  if (given.has("v0") && (given.populations() || (!two_stream && !bump)))
    fail(
        "v0 is the speed of the beams of two-stream and bump-on-tail; this case has none of those");
  const double v0 = given.real("v0", {0, 1000}, bump ? 3.8 : 2.4);
  run.populations = {{}};
  if (two_stream) run.populations = {{0.5, v0, 1}, {0.5, 0 - v0, 1}};
  if (bump) run.populations = {{0.9, 0, 1}, {0.1, v0, 0.2}};
  run.populations = given.populations().value_or(run.populations);
  run.mode = given.whole("mode", {1, 1000}, bump ? 3 : 1);
  run.k = given.real("k", {0.001, 4}, bump ? 2 * pi * 3 / 50 : (two_stream ? 0.2 : 0.5));
  run.theory = dominant_wave(run.populations, run.k);
}

/// The time in which a damped wave falls by so many powers of e. A weak damping is not waited for.
double time_to_fall(const plasma_case& run, double powers) {
  return powers / std::max(-run.theory.imag(), 0.2);
}

/// A growing wave is fitted until it nears the square of its rate, where it traps particles. A
/// damped one is fitted until it nears the nonlinear terms, the grid's errors, or rounding.
void choose_times(const settings& given, plasma_case& run) {
  const double rate = run.theory.imag();
  run.amplitude =
      given.real("amplitude", {1e-14, 0.5}, grows(run) ? tidy(1e-5 * rate * rate) : 1e-5);
  const auto time_to_reach = [&](double amplitude) {
    return std::max(std::log(amplitude / run.amplitude), 2.0) / rate;
  };
  const double clear_of_errors = std::log(std::min(0.4 / run.amplitude, 1e14 * run.amplitude));
  const double linear = grows(run) ? time_to_reach(0.03 * rate * rate)
                                   : time_to_fall(run, std::clamp(clear_of_errors, 3.0, 7.0));
  const double end = tidy(std::min(linear, 100.0));
  const std::vector<double> window = given.reals("fit_window", {0, 1e9}, {tidy(end / 3), end});
  if (window[0] >= window[1]) fail("fit_window must be two times, the earlier first");
  run.fit_window = {window[0], window[1]};

  run.dt = given.real("dt", {1e-6, 10}, std::min(0.05, tidy(end / 400)));
  const double saturated = std::min(1.25 * time_to_reach(100 * rate * rate), 300.0);
  const double duration = std::max(window[1], grows(run) ? saturated : time_to_fall(run, 8));
  run.steps =
      given.whole("steps", counts, multiple_above(std::min(duration / run.dt, counts.most), 40));
  const auto part = [&](double parts) {
    return multiple_above(static_cast<double>(run.steps) / parts, 1);
  };
  run.snapshot_every = given.whole("snapshot_every", counts, part(run.dims == 1 ? 8 : 1));
  run.checkpoint_every = given.whole("checkpoint_every", counts, std::max<index>(100, part(4)));
}

axis periodic_axis(index points, double length) {
  return {points, 0, length / static_cast<double>(points)};
}

axis centred_axis(index points, double edge) {
  const double spacing = 2 * edge / static_cast<double>(points);
  return {points, spacing / 2 - edge, spacing};
}

/// Returns v_max. A grid of velocities gives the wave back after a time 2 pi / (k dv), so that must
/// come well after the fit.
std::vector<double> choose_grid(const settings& given, plasma_case& run) {
  const bool flat = run.dims == 1;
  const double trapped = grows(run) ? 3 * run.theory.imag() / run.k : 0;
  std::vector<double> edges(2);
  double coldest = HUGE_VAL;
  double fastest = 0;
  for (const population& each : run.populations) {
    const double spread = std::sqrt(each.temperature);
    edges[0] = std::max(edges[0], tidy_above(std::abs(each.speed) + 8 * spread + trapped));
    edges[1] = std::max(edges[1], tidy_above(8 * spread));
    coldest = std::min(coldest, spread);
    fastest = std::max(fastest, std::abs(each.speed));
  }
  edges.resize(static_cast<std::size_t>(run.dims));
  edges = given.reals("v_max", {1e-3, 1e4}, edges);
  if (edges[0] <= fastest) fail("v_max is {}, but a population drifts at {}", edges[0], fastest);

  const double before_recurrence = 2 * pi / (run.k * 2 * run.fit_window.to);
  const double spacing = std::min(coldest / (flat ? 16 : 2), before_recurrence);
  const index nvx = multiple_above(std::min(2 * edges[0] / spacing, 1e9), 32);
  const std::vector<index> grid = given.wholes(
      "grid", {4, 1e9},
      flat ? std::vector{128 * run.mode, nvx} : std::vector<index>{16 * run.mode, 16, nvx, 64});
  if (grid[0] <= 2 * run.mode) fail("{} points along x cannot show mode {}", grid[0], run.mode);

  const double wavelength = 2 * pi / run.k;
  run.x = periodic_axis(grid[0], static_cast<double>(run.mode) * wavelength);
  run.vx = centred_axis(grid[flat ? 1 : 2], edges[0]);
  if (!flat) {
    run.y = periodic_axis(grid[1], wavelength);
    run.vy = centred_axis(grid[3], edges[1]);
  }
  if (run.positions() > most_positions || run.velocities() > most_velocities) {
    fail(
        "the grid {} is too large: it needs {:.3g} GB of memory, and may have at most 2^24 "
        "positions "
        "and 2^28 velocities",
        to_string(run.grid()),
        8e-9 * static_cast<double>(run.positions()) * static_cast<double>(run.velocities()));
  }
  return edges;
}

void choose_interpolation(const settings& given, plasma_case& run) {
  constexpr const char* methods[] = {"spline", "lagrange"};
  run.splines = given.word("interpolation", methods) == "spline";
  run.degree = static_cast<int>(given.whole("degree", {3, 7}, run.splines ? 3 : 5));
  if (run.degree % 2 == 0 || (run.splines && run.degree != 3))
    fail("degree is {}, but must be 3 for splines, and 3, 5 or 7 for Lagrange", run.degree);
}

/// Reads back to the same bits. Without a point, YAML 1.1 would take 1e-05 for a word.
std::string exactly(double value) {
  std::string text = fmt::format("{}", value);
  if (text.find('e') != std::string::npos && text.find('.') == std::string::npos)
    text.insert(text.find('e'), ".0");
  return text;
}

std::string as_case_file(const plasma_case& run, const std::vector<double>& edges) {
  std::vector<std::string> plasma;
  for (const population& each : run.populations) {
    plasma.push_back(fmt::format("{{density: {}, speed: {}, temperature: {}}}",
                                 exactly(each.density), exactly(each.speed),
                                 exactly(each.temperature)));
  }
  return fmt::format(
      "dims: {}\nk: {}\nmode: {}\namplitude: {}\npopulations: [{}]\ngrid: [{}]\nv_max: [{}]\n"
      "interpolation: {}\ndegree: {}\ndt: {}\n"
      "steps: {}\nfit_window: [{}, {}]\nsnapshot_every: {}\ncheckpoint_every: {}\n",
      run.dims, run.k, run.mode, exactly(run.amplitude), fmt::join(plasma, ", "),
      fmt::join(run.grid(), ", "), fmt::join(edges, ", "), run.splines ? "spline" : "lagrange",
      run.degree, exactly(run.dt), run.steps, exactly(run.fit_window.from),
      exactly(run.fit_window.to), run.snapshot_every, run.checkpoint_every);
}

}  // namespace

plasma_case resolve(const settings& given) {
  plasma_case run;
  run.dims = static_cast<int>(given.whole("dims", {1, 2}, 1));
  choose_plasma(given, run);
  choose_times(given, run);
  choose_interpolation(given, run);
  const std::vector<double> edges = choose_grid(given, run);
  run.text = as_case_file(run, edges);
  return run;
}

void check_continues(const plasma_case& stored, const plasma_case& wanted) {
  std::istringstream before(stored.text);
  std::istringstream now(wanted.text);
  // The lines from `steps` on do not change the solution.
  for (std::string had, has;
       std::getline(before, had) && std::getline(now, has) && !had.starts_with("steps");) {
    if (had != has) {
      fail(
          "the checkpoint has '{}', but this run has '{}'; give only --restart to go on with the "
          "checkpoint's case",
          had, has);
    }
  }
}

}  // namespace vlasov
