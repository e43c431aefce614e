// Finds the cheapest way to filter FP32 lines within the tolerance, from the filter's frequency
// response. An operator for `for_each`, so that it runs wherever the sections are.
#pragma once

#include "../common/precision.hpp"
#include "sections.hpp"

namespace bkma::detail {

struct survey_sections {
  /// Beside each section's resonance, the response is probed on a grid of tan(frequency / 2) from
  /// 2^-20 to 2^20 in half octaves, which is densest where low-pass and high-pass filters turn.
  static constexpr index grid_points = 81;
  /// FP32 delays that are scaled back by more than this would be near to leaving their range.
  static constexpr double largest_float_scale = 0x1p60;

  /// A point of the unit circle, and the squared gain there of the sections seen so far.
  struct probe {
    double cosine;
    double sine;
    double power;
  };

  /// For each section: the peak gain up to its output, and the factor for its numerator.
  struct level {
    double peak;
    double factor;
  };

  /// Bounds on the error, relative to the filter's peak gain, for an input of size 1.
  struct errors {
    double of_float_arithmetic = 0;
    double of_float_storage = 0;
  };

  auto probe_scratch() const { return scratch<probe>(grid_points + count); }
  auto level_scratch() const { return scratch<level>(count); }

  BKMA_FN void operator()(auto& team, index /*item*/, span<probe> probes,
                          span<level> levels) const {
    // A pole on the unit circle has no peak gain.
    bool bounded =
        team.sum(count, [&](index k) { return index{sections[k].stability() > 0}; }) == count;
    bounded = bounded && find_levels(team, probes, levels);
    errors found{HUGE_VAL, count > 2 ? HUGE_VAL : 0};
    if (bounded) found = bound_errors(team, probes, levels);
    team.once([&] {
      if (found.of_float_storage > float_tolerance) *method = cascade_method::serial;
      if (!bounded || *method == cascade_method::serial) return;
      const bool in_range = balance(levels);
      if (in_range && found.of_float_arithmetic <= float_tolerance)
        *method = cascade_method::float_pairs;
    });
  }

  /// |c0 + c1 z + c2 z^2|^2 at the probe's z.
  BKMA_FN static double power_of(double c0, double c1, double c2, const probe& at) {
    const double real = (c0 + c2) * at.cosine + c1;
    const double imaginary = (c0 - c2) * at.sine;
    return real * real + imaginary * imaginary;
  }

  BKMA_FN double feedback_power(index k, const probe& at) const {
    return 1 / power_of(1, sections[k].a1, sections[k].a2, at);
  }

  BKMA_FN void pass_through(auto& team, span<probe> probes, index k, double factor) const {
    const section<double>& own = sections[k];
    team.loop(probes.size(), [&](index f) {
      probes[f].power *= power_of(factor * own.b0, factor * own.b1, factor * own.b2, probes[f]) *
                         feedback_power(k, probes[f]);
    });
  }

  template <class Power>
  BKMA_FN static double peak_of(auto& team, span<probe> probes, const Power& power) {
    return std::sqrt(team.reduce(
        probes.size(), 0.0, [&](index f) { return power(probes[f]); },
        [](double a, double b) { return std::fmax(a, b); }));
  }

  BKMA_FN probe probe_number(index f) const {
    if (f < grid_points) {
      const auto square =
          same_bits<double>(static_cast<std::uint64_t>(1023 - grid_points / 2 + f) << 52U);
      return {(1 - square) / (1 + square), 2 * std::sqrt(square) / (1 + square), 1};
    }
    const section<double>& own = sections[f - grid_points];
    const double cosine = own.a2 > 0 ? clamped(-own.a1 / (2 * std::sqrt(own.a2)), -1.0, 1.0) : 0;
    return {cosine, std::sqrt(1 - cosine * cosine), 1};
  }

  /// Chooses powers of two that bring each peak between 1 and 2. False if a gain is zero or beyond
  /// measure.
  BKMA_FN bool find_levels(auto& team, span<probe> probes, span<level> levels) const {
    team.loop(probes.size(), [&](index f) { probes[f] = probe_number(f); });
    double scale = 1;
    for (index k = 0; k < count; ++k) {
      pass_through(team, probes, k, 1);
      const double peak = peak_of(team, probes, [](const probe& at) { return at.power; });
      const double factor = 1 / same_bits<double>(same_bits<std::uint64_t>(peak) >> 52U << 52U);
      scale *= factor;
      const bool measurable = greater(factor, scale) < 0x1p500 && lesser(factor, scale) > 0x1p-500;
      if (!measurable) return false;
      team.loop(probes.size(), [&](index f) { probes[f].power *= factor * factor; });
      team.once([&] { levels[k] = {peak * factor, factor}; });
    }
    return true;
  }

  /// Each rounding is taken at its largest, and at the frequency that the rest of the filter
  /// amplifies most. A coefficient's rounding acts as that of its product does.
  BKMA_FN errors bound_errors(auto& team, span<probe> probes, span<level> levels) const {
    team.loop(probes.size(), [&](index f) { probes[f].power = 1; });
    const double rounding = rounding_of<float> / levels[count - 1].peak;
    errors sum;
    for (index k = count - 1; k >= 0; --k) {
      const section<double>& own = sections[k];
      if (k % 2 == 1 && k + 1 < count) {
        sum.of_float_storage += rounding * levels[k].peak *
                                peak_of(team, probes, [](const probe& at) { return at.power; });
      }
      const double products = (std::fabs(own.b0) + std::fabs(own.b1) + std::fabs(own.b2)) *
                                  levels[k].factor * (k > 0 ? levels[k - 1].peak : 1) +
                              (1 + std::fabs(own.a1) + std::fabs(own.a2)) * levels[k].peak;
      sum.of_float_arithmetic += rounding * products * peak_of(team, probes, [&](const probe& at) {
                                   return at.power * feedback_power(k, at);
                                 });
      pass_through(team, probes, k, levels[k].factor);
    }
    return sum;
  }

  /// Designs put the whole gain in the first section, whose output may then underflow. This spreads
  /// it over all of them, and returns whether FP32 has the range for the scales that it took.
  BKMA_FN bool balance(span<level> levels) const {
    bool in_range = true;
    double scale = 1;
    for (index k = 0; k < count; ++k) {
      const double factor = k + 1 < count ? levels[k].factor : 1 / scale;
      const double wanted = scale * levels[k].factor;
      in_range = in_range && greater(wanted, 1 / wanted) < largest_float_scale;
      section<double>& own = sections[k];
      own.b0 *= factor;
      own.b1 *= factor;
      own.b2 *= factor;
      own.scale = scale *= factor;
    }
    return in_range;
  }

  index count;
  section<double>* sections;
  cascade_method* method;
};

}  // namespace bkma::detail
