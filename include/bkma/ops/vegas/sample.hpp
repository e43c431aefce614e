// The first half of a VEGAS iteration: a team samples one slice of one integral.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/ops/vegas/philox.hpp>
#include <bkma/ops/vegas/state.hpp>

namespace bkma::detail::vegas {

/// Odd, so that each row of the tallies starts in another bank.
inline constexpr index tally_pitch = tuned::bins + 1;

template <class Integrand>
concept has_keys = requires(const Integrand& integrand) { integrand.key(index{}); };

template <int Dimensions, class Integrand>
struct sample_slice {
  BKMA_FN void operator()(auto& team, index slice, span<double> edges, span<double> samples,
                          span<std::uint8_t> bins, span<float> tallies) const {
    const index item = slice / all.slices;
    if (!all.progresses[item].finite) return;
    team.loop(edges.size(), [&](index k) { edges[k] = all.edges_of(item)[k]; });
    const index begin = slice % all.slices * all.slice_points;
    const index end = lesser(begin + all.slice_points, all.options.points);
    moments so_far{};
    for (index first = begin; first < end && is_finite(so_far.largest);
         first += tuned::round_points) {
      const index count = lesser(end - first, index{tuned::round_points});
      team.loop(count, [&](index k) {
        samples[k] = sample(all.first_item + item, first + k, edges, &bins[k * Dimensions]);
      });
      const double unit_before = so_far.largest;
      moments round = moments_of(team, count, samples);
      so_far = is_finite(round.largest) ? so_far + round : round;
      tally(team, count, samples, bins, tallies, unit_before, so_far.largest);
    }
    team.loop(Dimensions, tuned::bins, [&](index dimension, index bin) {
      float sum = 0;
      for (index way = 0; way < tuned::tally_ways; ++way)
        sum += tallies[(way * Dimensions + dimension) * tally_pitch + bin];
      all.histogram_of(slice)[dimension * tuned::bins + bin] = sum;
    });
    team.once([&] { all.slice_moments[slice] = so_far; });
  }

  /// The integrand over the density at one point. Notes the bins that it fell in.
  BKMA_FN double sample(index item, index point, span<double> edges, std::uint8_t* bins) const {
    const std::uint64_t key = key_of(item);
    double x[Dimensions];
    double volume = 1;
    philox_block random{};
    BKMA_UNROLL
    for (int d = 0; d < Dimensions; ++d) {
      if (d % 4 == 0) {
        random = philox(
            {{static_cast<std::uint32_t>(point), static_cast<std::uint32_t>(iteration * 16 + d / 4),
              static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32U)}},
            all.options.seed);
      }
      constexpr auto steps = static_cast<std::uint32_t>((index{1} << 32) / tuned::bins);
      const auto bin = static_cast<int>(random.words[d % 4] / steps);
      const double low = edges[d * (tuned::bins + 1) + bin];
      const double width = edges[d * (tuned::bins + 1) + bin + 1] - low;
      // A narrow bin at the top could round up to 1, where many integrands have a pole.
      x[d] = lesser(low + width * ((random.words[d % 4] % steps + 0.5) / steps), 1 - 0x1p-53);
      volume *= width * tuned::bins;
      bins[d] = static_cast<std::uint8_t>(bin);
    }
    return volume * integrand(x, item);
  }

  BKMA_FN std::uint64_t key_of(index item) const {
    if constexpr (has_keys<Integrand>) {
      return static_cast<std::uint64_t>(integrand.key(item));
    } else {
      return all.options.first_key + static_cast<std::uint64_t>(item);
    }
  }

  BKMA_FN static moments moments_of(auto& team, index count, span<double> samples) {
    const double largest = team.reduce(
        count, 0.0,
        [&](index k) { return is_finite(samples[k]) ? std::fabs(samples[k]) : __builtin_inf(); },
        [](double a, double b) { return greater(a, b); });
    const auto n = static_cast<double>(count);
    // The inverse of a subnormal number would overflow.
    if (largest < __DBL_MIN__) return {0, n, 0, 0, 0};
    const double inverse = 1 / largest;
    const double mean = team.sum(count, [&](index k) { return samples[k] * inverse; }) / n;
    const double deviations = team.sum(count, [&](index k) {
      return (samples[k] * inverse - mean) * (samples[k] * inverse - mean);
    });
    return {largest, n, mean, deviations,
            team.sum(count, [&](index k) { return samples[k] != 0 ? 1.0 : 0.0; })};
  }

  /// Each member has a histogram to itself, so the sums have a fixed order and need no atomics.
  BKMA_FN static void tally(auto& team, index count, span<double> samples, span<std::uint8_t> bins,
                            span<float> tallies, double unit_before, double unit) {
    const double inverse = unit > 0 ? 1 / unit : 0;
    const auto kept = static_cast<float>(unit_before * inverse * unit_before * inverse);
    team.loop(tallies.size(), [&](index k) { tallies[k] = kept > 0 ? kept * tallies[k] : 0; });
    team.loop(tuned::tally_ways * Dimensions, [&](index row) {
      for (index k = row / Dimensions; k < count; k += tuned::tally_ways) {
        const auto relative = static_cast<float>(samples[k] * inverse);
        tallies[row * tally_pitch + bins[k * Dimensions + row % Dimensions]] += relative * relative;
      }
    });
  }

  wave all;
  int iteration;
  Integrand integrand;
};

}  // namespace bkma::detail::vegas
