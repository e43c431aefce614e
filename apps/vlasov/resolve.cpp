// Linear theory says how fast the wave will change, and the defaults follow from that.
#include "resolve.hpp"

#include "case_text.hpp"
#include "common/text.hpp"
#include "failure.hpp"
#include "linear_theory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace vlasov {
namespace {

using std::numbers::pi;

constexpr range counts{1, 1e9};
constexpr range collision_rates{0, 1e4};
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

/// Ions make waves that take this many times as long as the electrons' own.
double slowness(const plasma_case& run) {
  return run.plasma.size() == 1 ? 1 : std::clamp(0.7 / std::abs(run.theory), 1.0, 100.0);
}

/// Slower growth would not saturate in any run of a sensible length.
bool grows(const plasma_case& run) { return run.theory.imag() > 0.02 / slowness(run); }

species choose_electrons(const settings& given, const std::string& preset) {
  const bool two_stream = preset == "two-stream";
  const bool bump = preset == "bump-on-tail";
  if (given.has("v0") && (given.populations() || (!two_stream && !bump)))
    fail(
        "v0 is the speed of the beams of two-stream and bump-on-tail; this case has none of those");
  const double v0 = given.real("v0", {0, 1000}, bump ? 3.8 : 2.4);
  std::vector<population> usual{{}};
  if (two_stream) usual = {{0.5, v0, 1}, {0.5, 0 - v0, 1}};
  if (bump) usual = {{0.9, 0, 1}, {0.1, v0, 0.2}};
  species electrons{.populations = given.populations().value_or(usual)};
  if (std::abs(electrons.density() - 1) > 0.002)
    fail("the populations' densities add up to {:g}, not to 1", electrons.density());
  return electrons;
}

/// Its name becomes a part of the names of variables.
species choose_species(const settings& given, const std::vector<species>& earlier) {
  if (!given.has("mass") || !given.has("charge")) fail("each species needs a mass and a charge");
  species kind{.name = apps::lower_case(given.text("name")),
               .mass = given.real("mass", {1e-3, 1e6}, 1),
               .charge = given.real("charge", {-100, 100}, 1),
               .populations = given.populations().value_or(std::vector<population>(1))};
  if (kind.name.empty()) kind.name = fmt::format("species{}", earlier.size() + 1);
  if (kind.name.size() > 32 || kind.name == "electrons" ||
      kind.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos ||
      std::ranges::find(earlier, kind.name, &species::name) != earlier.end()) {
    fail("a species' name is '{}', but must be its own, of up to 32 letters, digits and _",
         kind.name);
  }
  return kind;
}

void choose_plasma(const settings& given, plasma_case& run) {
  const std::string preset = given.word("preset", presets);
  const bool bump = preset == "bump-on-tail";
  run.plasma = {choose_electrons(given, preset)};
  for (const settings& each : given.list("species"))
    run.plasma.push_back(choose_species(each, run.plasma));
  run.mode = given.whole("mode", {1, 1000}, bump ? 3 : 1);
  run.k =
      given.real("k", {0.001, 4}, bump ? 2 * pi * 3 / 50 : (preset == "two-stream" ? 0.2 : 0.5));
  run.theory = dominant_wave(run.plasma, run.k);
  run.initial_file = given.text("initial");
  if (given.has("initial"))
    run.initial_file = std::filesystem::absolute(run.initial_file).lexically_normal();
}

/// The time in which a damped wave falls by so many powers of e. A weak damping is not waited for.
double time_to_fall(const plasma_case& run, double powers) {
  return powers / std::max(-run.theory.imag(), 0.2 / slowness(run));
}

/// A growing wave is fitted until it nears the square of its rate, where it traps particles. A
/// damped one is fitted until it nears the nonlinear terms, the grid's errors, or rounding.
void choose_times(const settings& given, plasma_case& run) {
  constexpr double faintest = 1e-14;
  const double rate = run.theory.imag();
  // Without a perturbation, something else must set the plasma going.
  const bool is_driven = !given.list("external_field").empty() || given.has("initial");
  const bool may_be_still =
      is_driven || run.plasma.size() > 1 || given.real("collision_rate", collision_rates, 0) > 0;
  const double usual = grows(run) ? std::max(tidy(1e-5 * rate * rate), faintest) : 1e-5;
  run.plasma[0].amplitude =
      given.real("amplitude", {may_be_still ? 0 : faintest, 0.5}, is_driven ? 0 : usual);
  const double start = run.electrons().amplitude < faintest ? usual : run.electrons().amplitude;
  const auto time_to_reach = [&](double amplitude) {
    return std::max(std::log(amplitude / start), 2.0) / rate;
  };
  const double clear_of_errors = std::log(std::min(0.4 / start, 1e14 * start));
  const double linear = grows(run) ? time_to_reach(0.03 * rate * rate)
                                   : time_to_fall(run, std::clamp(clear_of_errors, 3.0, 7.0));
  const double end = tidy(std::min(linear, 100 * slowness(run)));
  const std::vector<double> window = given.reals("fit_window", {0, 1e9}, {tidy(end / 3), end});
  if (window[0] >= window[1]) fail("fit_window must be two times, the earlier first");
  run.fit_window = {window[0], window[1]};

  run.dt = given.real("dt", {1e-6, 10}, std::min(0.05, tidy(end / 400)));
  const double saturated = std::min(1.25 * time_to_reach(100 * rate * rate), 300 * slowness(run));
  const double duration = std::max(window[1], grows(run) ? saturated : time_to_fall(run, 8));
  run.steps =
      given.whole("steps", counts, multiple_above(std::min(duration / run.dt, counts.most), 40));
  const auto part = [&](double parts) {
    return multiple_above(static_cast<double>(run.steps) / parts, 1);
  };
  run.snapshot_every = given.whole("snapshot_every", counts, part(run.dims == 1 ? 8 : 1));
  run.checkpoint_every = given.whole("checkpoint_every", counts, std::max<index>(100, part(4)));
}

void choose_magnetic_field(const settings& given, plasma_case& run) {
  run.magnetic_field = given.real("magnetic_field", {-1000, 1000}, 0);
  if (run.magnetic_field != 0 && run.dims == 1) fail("magnetic_field needs dims: 2");
  for (const species& kind : run.plasma) {
    const double turn = std::abs(run.magnetic_field * kind.charge / kind.mass) * run.dt;
    if (turn > 1) {
      fail("magnetic_field turns the velocities by {:g} radians a step; choose a dt under {:g}",
           turn, run.dt / turn);
    }
  }
}

void choose_external_field(const settings& given, plasma_case& run) {
  const auto dims = static_cast<std::size_t>(run.dims);
  for (const settings& each : given.list("external_field")) {
    if (!each.has("amplitude")) fail("each wave of external_field needs an amplitude");
    external_wave& wave = run.external_field.emplace_back();
    // One number is along x alone.
    const auto axes = [&](const char* name) { return each.count(name) > 1 ? dims : 1; };
    std::ranges::copy(
        each.reals("amplitude", {-1000, 1000}, std::vector<double>(axes("amplitude"))),
        wave.amplitude.begin());
    std::ranges::copy(each.wholes("mode", {-1000, 1000}, std::vector(axes("mode"), run.mode)),
                      wave.mode.begin());
    if (2 * std::abs(wave.mode[0]) >= run.x.points ||
        2 * std::abs(wave.mode[1]) >= std::max<index>(run.y.points, 2))
      fail("the grid is too coarse for mode {} of external_field", fmt::join(wave.mode, ", "));
    wave.frequency = each.real("frequency", {-1000, 1000}, 0);
    wave.phase = each.real("phase", {-1000, 1000}, 0);
    wave.ramp = each.real("ramp", {0, 1e9}, 0);
    wave.until = each.real("until", {0, 1e12}, 1e12);
  }
}

/// By default, the Maxwellian at rest has the energy that the populations have.
void choose_collisions(const settings& given, const plasma_case& run, species& kind) {
  double energy = 0;
  for (const population& each : kind.populations)
    energy += each.density * (each.temperature + kind.mass * each.speed * each.speed / run.dims);
  kind.collision_rate = given.real("collision_rate", collision_rates, 0);
  if (kind.collision_rate == 0 && given.has("collision_temperature"))
    fail("collision_temperature needs a collision_rate");
  constexpr range temperatures{1e-6, 1e6};
  kind.collision_temperature =
      given.real("collision_temperature", temperatures,
                 std::clamp(energy / kind.density(), temperatures.least, temperatures.most));
}

axis periodic_axis(index points, double length) {
  return {points, 0, length / static_cast<double>(points)};
}

axis centred_axis(index points, double edge) {
  const double spacing = 2 * edge / static_cast<double>(points);
  return {points, spacing / 2 - edge, spacing};
}

/// Sets v_max, and returns the usual points along each axis of velocity. A grid of velocities gives
/// the wave back after a time 2 pi / (k dv), so that must come well after the fit.
std::vector<index> choose_edges(const settings& given, const plasma_case& run, species& kind) {
  constexpr range allowed{1e-3, 1e4};
  const double trapped = grows(run) ? 3 * run.theory.imag() / run.k : 0;
  std::vector<double> edges(2, allowed.least);
  double coldest = HUGE_VAL;
  double fastest = 0;
  std::vector<population> held = kind.populations;
  if (kind.collision_rate > 0) held.push_back({.temperature = kind.collision_temperature});
  for (const population& each : held) {
    const double spread = std::sqrt(kind.variance_of(each));
    edges[0] = std::max(edges[0], tidy_above(std::abs(each.speed) + 8 * spread + trapped));
    edges[1] = std::max(edges[1], tidy_above(8 * spread));
    coldest = std::min(coldest, spread);
    fastest = std::max(fastest, std::abs(each.speed));
  }
  if (run.magnetic_field != 0) edges[1] = edges[0];
  edges.resize(static_cast<std::size_t>(run.dims));
  for (double& edge : edges) edge = std::min(edge, allowed.most);
  kind.v_max = given.reals("v_max", allowed, edges);
  if (kind.v_max[0] <= fastest)
    fail("v_max is {}, but a population drifts at {}", kind.v_max[0], fastest);

  const double before_recurrence = 2 * pi / (run.k * 2 * run.fit_window.to);
  const double spacing = std::min(coldest / (run.dims == 1 ? 16 : 2), before_recurrence);
  const index nvx = multiple_above(std::min(2 * kind.v_max[0] / spacing, 1e9), 32);
  if (run.dims == 1) return {nvx};
  return {nvx, run.magnetic_field != 0 ? nvx : 64};
}

void choose_positions(std::span<const index> points, plasma_case& run) {
  if (points[0] <= 2 * run.mode) fail("{} points along x cannot show mode {}", points[0], run.mode);
  const double wavelength = 2 * pi / run.k;
  run.x = periodic_axis(points[0], static_cast<double>(run.mode) * wavelength);
  if (run.dims == 2) run.y = periodic_axis(points[1], wavelength);
}

/// The electrons' grid has the positions too, which all species share.
void choose_grid(const settings& given, plasma_case& run, species& kind) {
  std::vector<index> grid = choose_edges(given, run, kind);
  const bool has_positions = &kind == &run.electrons();
  if (has_positions && run.dims == 1) grid.insert(grid.begin(), 128 * run.mode);
  if (has_positions && run.dims == 2) grid.insert(grid.begin(), {16 * run.mode, 16});
  grid = given.wholes("grid", {4, 1e9}, grid);
  if (has_positions) choose_positions(grid, run);
  kind.vx = centred_axis(grid.end()[-run.dims], kind.v_max[0]);
  if (run.dims == 2) kind.vy = centred_axis(grid.back(), kind.v_max[1]);
  if (run.positions() > most_positions || kind.velocities() > most_velocities) {
    fail(
        "the grid {} is too large: it needs {:.3g} GB of memory, and may have at most 2^24 "
        "positions and 2^28 velocities",
        to_string(run.shown(run.shape_of(kind))),
        8e-9 * static_cast<double>(run.positions()) * static_cast<double>(kind.velocities()));
  }
}

void choose_interpolation(const settings& given, plasma_case& run) {
  constexpr const char* methods[] = {"spline", "lagrange"};
  run.splines = given.word("interpolation", methods) == "spline";
  run.degree = static_cast<int>(given.whole("degree", {3, 7}, run.splines ? 3 : 5));
  if (run.degree % 2 == 0 || (run.splines && run.degree != 3))
    fail("degree is {}, but must be 3 for splines, and 3, 5 or 7 for Lagrange", run.degree);
}

}  // namespace

plasma_case resolve(const settings& given) {
  plasma_case run;
  run.dims = static_cast<int>(given.whole("dims", {1, 2}, 1));
  choose_plasma(given, run);
  choose_times(given, run);
  choose_interpolation(given, run);
  choose_magnetic_field(given, run);
  for (std::size_t k = 0; species & kind : run.plasma) {
    const settings& own = k++ == 0 ? given : given.list("species")[k - 2];
    kind.amplitude = own.real("amplitude", {0, 0.5}, run.electrons().amplitude);
    choose_collisions(own, run, kind);
    choose_grid(own, run, kind);
  }
  choose_external_field(given, run);
  run.text = as_case_file(run);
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
