// The expected rates and frequencies are roots of the kinetic dispersion relation.
#include "fit.hpp"
#include "quick_logarithm.hpp"
#include "resolve.hpp"
#include "simulation.hpp"

#include <gtest/gtest.h>

namespace vlasov {
namespace {

struct finished_run {
  explicit finished_run(const std::string& yaml) : run(resolve(settings::parse(yaml, "test"))) {
    state.start();
    state.advance(run.steps);
  }

  fitted_wave wave() const {
    return fit_wave(state.samples(), run).value_or(fitted_wave{NAN, NAN, {}});
  }

  double drift(const std::function<double(const sample&)>& quantity) const {
    double largest = 0;
    for (const sample& each : state.samples())
      largest = std::max(largest, std::abs(quantity(each) / quantity(state.samples()[0]) - 1));
    return largest;
  }

  plasma_case run;
  std::unique_ptr<processes> all = join_processes();
  simulation state{all->open_queue("auto"), run, *all};
};

void expect_wave(const std::string& yaml, double rate, double frequency, double share = 0.01) {
  const finished_run done(yaml);
  EXPECT_NEAR(done.run.theory.imag(), rate, 1e-6);
  EXPECT_NEAR(done.run.theory.real(), frequency, 1e-6);
  EXPECT_NEAR(done.wave().rate, rate, share * std::abs(rate));
  EXPECT_NEAR(done.wave().frequency, frequency, share * std::max(frequency, std::abs(rate)));
  EXPECT_LT(done.drift(&sample::mass), 1e-10);
}

TEST(vlasov_test, the_quick_logarithm_is_near_the_true_one) {
  const quick_logarithm quick;
  for (int k = -100000; k < 100000; ++k) {
    const double power = k * 0.0100003;
    ASSERT_NEAR(quick(std::exp2(power)), power, 1e-11);
  }
  for (const double other : {0.0, -0.0, -1.5, 1e-320}) EXPECT_TRUE(std::isfinite(quick(other)));
}

TEST(vlasov_test, landau_damping) { expect_wave("preset: landau", -0.153359, 1.415662); }

TEST(vlasov_test, landau_damping_in_2d2v) {
  expect_wave("{preset: landau, dims: 2, dt: 0.1}", -0.153359, 1.415662, 0.02);
}

TEST(vlasov_test, landau_damping_with_lagrange) {
  expect_wave("{preset: landau, interpolation: lagrange}", -0.153359, 1.415662);
}

TEST(vlasov_test, two_streams) { expect_wave("preset: two-stream", 0.225844, 0); }

TEST(vlasov_test, bump_on_tail) { expect_wave("preset: bump-on-tail", 0.163652, 1.068949); }

TEST(vlasov_test, defaults_follow_k_and_v0) {
  for (const char* yaml :
       {"k: 0.25", "k: 1", "amplitude: 0.01", "amplitude: 1e-12", "{k: 0.7, grid: [16, 64]}",
        "{k: 1.5, grid: [16, 64]}", "{preset: two-stream, k: 0.1, v0: 4}",
        "{preset: two-stream, k: 0.4, v0: 1}", "{preset: bump-on-tail, k: 0.3, v0: 4.5}"}) {
    const finished_run done(yaml);
    EXPECT_NEAR(done.wave().rate / done.run.theory.imag(), 1, 0.01) << yaml;
    EXPECT_NEAR(done.wave().frequency, done.run.theory.real(), 0.01) << yaml;
  }
}

// A wrong sign or a lost half step in the kinetic energy would leave an error of the first order.
TEST(vlasov_test, the_error_in_total_energy_is_of_the_second_order) {
  const auto error = [](const std::string& times) {
    return finished_run("{dims: 2, amplitude: 0.2, grid: [24, 24, 32, 32], " + times + "}")
        .drift(&sample::total_energy);
  };
  EXPECT_NEAR(error("dt: 0.2, steps: 10") / error("dt: 0.1, steps: 20"), 4, 0.3);
}

TEST(vlasov_test, what_crosses_the_edge_is_lost_and_nothing_grows_there) {
  const finished_run done("{amplitude: 0.5, v_max: 2, grid: [32, 32], steps: 2000}");
  EXPECT_LT(done.state.samples().back().mass, 0.99 * done.state.samples()[0].mass);
  for (const sample& each : done.state.samples())
    ASSERT_LE(each.l2_norm, done.state.samples()[0].l2_norm);
}

// The root is SciPy's, from its Faddeeva function.
TEST(vlasov_test, an_ion_acoustic_wave) {
  const finished_run done(
      "{grid: [16, 256], dt: 0.1, steps: 2000, fit_window: [50, 200], species: [{mass: 25, charge: "
      "1, grid: 128, populations: [{temperature: 0.1}]}]}");
  EXPECT_NEAR(done.run.theory.real(), 0.1104782, 1e-6);
  EXPECT_NEAR(done.run.theory.imag(), -0.0108349, 1e-6);
  EXPECT_NEAR(done.wave().frequency / done.run.theory.real(), 1, 0.005);
  EXPECT_NEAR(done.wave().rate / done.run.theory.imag(), 1, 0.01);
  EXPECT_LT(done.drift([](const sample& each) { return each.mass_of[1]; }), 1e-10);
}

TEST(vlasov_test, species_trade_momentum_and_energy_and_keep_their_sums) {
  const finished_run done(
      "{amplitude: 0.1, grid: [32, 128], dt: 0.02, steps: 400, species: [{mass: 4, charge: 2, "
      "grid: "
      "96, amplitude: 0, populations: [{density: 0.5, speed: 1}]}]}");
  const sample& first = done.state.samples()[0];
  EXPECT_NEAR(first.momentum[0], 4 * 0.5 * done.run.x.length(), 1e-9);
  EXPECT_GT(done.drift([](const sample& each) { return each.kinetic_energy_of[1]; }), 1e-4);
  EXPECT_LT(done.drift([](const sample& each) { return each.momentum[0]; }), 1e-9);
  EXPECT_LT(done.drift(&sample::total_energy), 2e-6);
}

// Once the plasma's own wave has faded, its field is that of the drive times 1 / epsilon - 1. The
// dielectric function epsilon is SciPy's again, for k = 0.5 and a frequency of 1.
TEST(vlasov_test, a_driven_wave_has_the_linear_response) {
  const finished_run done(
      "{grid: [16, 256], dt: 0.05, steps: 1400, external_field: [{amplitude: 1.0e-6, frequency: 1, "
      "phase: 0.3, ramp: 5}]}");
  const std::complex<double> epsilon(-0.1199046, 1.3569410);
  const std::complex<double> expected =
      std::polar(1e-6, 0.3 - done.run.time_at(1400)) * (1.0 / epsilon - 1.0);
  const sample& last = done.state.samples().back();
  EXPECT_LT(std::abs(std::complex(last.mode_real, last.mode_imag) / expected - 1.0), 2e-3);
  EXPECT_EQ(last.modes[0][0], last.mode_real);
  EXPECT_LT(std::hypot(last.modes[0][1], last.modes[1][1]), 1e-4 * std::abs(expected));
}

// The mean velocity fades at the rate. A Maxwellian's entropy is (1 + ln(2 pi T)) / 2 for each
// particle and axis.
TEST(vlasov_test, collisions_relax_a_beam_to_a_maxwellian_and_keep_its_mass) {
  for (const std::string grid : {"dims: 1, grid: [4, 128]", "dims: 2, grid: [4, 4, 64, 48]"}) {
    const finished_run done(
        "{" + grid +
        ", amplitude: 0, populations: [{speed: 2, temperature: 0.5}], "
        "collision_rate: 0.5, collision_temperature: 1.5, dt: 0.05, steps: 800}");
    const history& samples = done.state.samples();
    EXPECT_LT(done.drift(&sample::mass), 1e-11);
    EXPECT_NEAR(samples[40].momentum[0] / samples[0].momentum[0], std::exp(-1), 0.01);
    const sample& last = samples.back();
    const double axes = done.run.dims;
    EXPECT_NEAR(last.kinetic_energy / last.mass, axes * 1.5 / 2, 1e-9);
    EXPECT_NEAR(last.entropy / last.mass, axes * (1 + std::log(3 * std::numbers::pi)) / 2, 1e-9);
  }
}

// Across the field, a long wave has the square root of 1 + B^2 as its frequency. The plasma's
// temperature adds 3 k^2 / (1 - 3 B^2) to that square.
TEST(vlasov_test, a_wave_across_a_magnetic_field_has_the_upper_hybrid_frequency) {
  const finished_run done(
      "{dims: 2, k: 0.05, magnetic_field: 1.5, grid: [12, 4, 32, 32], v_max: 7, dt: 0.05, steps: "
      "400, fit_window: [0, 20]}");
  EXPECT_NEAR(done.wave().frequency, std::sqrt(3.25 + 3 * 0.05 * 0.05 / (1 - 3 * 2.25)), 5e-4);
  EXPECT_NEAR(done.wave().rate, 0, 1e-4);
}

TEST(vlasov_test, a_drift_turns_round_the_magnetic_field_the_way_of_its_charge) {
  const finished_run done(
      "{dims: 2, magnetic_field: 2, grid: [4, 4, 48, 48], populations: [{speed: 1}], steps: 10, "
      "dt: 0.1}");
  const sample& last = done.state.samples().back();
  EXPECT_NEAR(last.momentum[0] / last.mass, std::cos(2), 1e-9);
  EXPECT_NEAR(last.momentum[1] / last.mass, std::sin(2), 1e-9);
}

TEST(vlasov_test, the_process_grid_splits_the_velocities_where_it_can) {
  const auto grid_for = [](const std::string& yaml, int processes) {
    return choose_process_grid(resolve(settings::parse(yaml, "test")), processes).ranks;
  };
  EXPECT_EQ(grid_for("{dims: 2, grid: 96}", 16), (bkma::dims{1, 1, 4, 4}));
  EXPECT_EQ(grid_for("{dims: 2, grid: 512}", 64), (bkma::dims{1, 1, 8, 8}));
  EXPECT_EQ(grid_for("grid: [4096, 16]", 8), (bkma::dims{8, 1, 1, 1}));
}

TEST(vlasov_test, the_fit_finds_the_fastest_of_several_waves) {
  history samples(400);
  for (int step = 0; step < 400; ++step) {
    const double time = 0.05 * step;
    const auto mode = 0.1 * std::exp(std::complex(0.125, -0.75) * time) + 5 * std::cos(2 * time);
    samples[step] = {.mode_real = mode.real(), .mode_imag = mode.imag()};
  }
  const fitted_wave found = fit_wave(samples, 0.05, {5, 20}).value_or(fitted_wave{});
  EXPECT_NEAR(found.rate, 0.125, 1e-9);
  EXPECT_NEAR(found.frequency, 0.75, 1e-9);
  EXPECT_FALSE(fit_wave({samples.begin(), samples.begin() + 5}, 0.05, {5, 20}));
}

// Papers on strong Landau damping give -0.28 to -0.29, and then 0.08 to 0.085.
TEST(vlasov_test, strong_landau_damping_has_its_two_rates) {
  const finished_run done("{amplitude: 0.5, grid: [128, 512], v_max: 8, dt: 0.05, steps: 800}");
  const auto fit = [&](time_window window) {
    return fit_wave(done.state.samples(), 0.05, window).value_or(fitted_wave{});
  };
  EXPECT_NEAR(fit({0, 12}).rate, -0.29, 0.01);
  EXPECT_NEAR(fit({20, 40}).rate, 0.082, 0.004);
  EXPECT_FALSE(fit({20, 40}).poor);
  EXPECT_TRUE(fit({0, 40}).poor);
}

// A weak nonlinear term, which the pencil takes for a slower wave beside the real one.
TEST(vlasov_test, a_late_window_still_has_the_rate_of_a_weak_wave) {
  const fitted_wave found =
      finished_run("{amplitude: 0.01, grid: [64, 512], fit_window: [20, 40]}").wave();
  EXPECT_NEAR(found.rate, -0.1534, 0.003);
  EXPECT_NEAR(found.frequency, 1.4157, 0.01);
  EXPECT_FALSE(found.poor);
}

TEST(vlasov_test, a_wave_whose_frequency_drifts_has_the_rate_of_its_envelope) {
  for (const bool travels : {false, true}) {
    history samples;
    for (int step = 0; step <= 800; ++step) {
      const double time = 0.05 * step;
      const auto mode = std::exp(std::complex(-0.1 * time, (1.2 + 0.005 * time) * time));
      samples.push_back({.mode_real = mode.real(), .mode_imag = travels ? mode.imag() : 0});
    }
    const fitted_wave found = fit_wave(samples, 0.05, {0, 40}).value_or(fitted_wave{});
    EXPECT_NEAR(found.rate, -0.1, 0.001) << travels;
    EXPECT_NEAR(found.frequency, 1.4, 0.02) << travels;
    EXPECT_TRUE(found.of_envelope && !found.poor) << travels;
  }
}

}  // namespace
}  // namespace vlasov
