#include "envelope.hpp"

#include <algorithm>
#include <numbers>
#include <vector>

namespace vlasov {
namespace {

/// In the logarithm, so the peaks may miss the line by about 10%, as a root mean square.
constexpr double most_scatter = 0.1;

/// Time is in samples.
struct height {
  double time;
  double logarithm;
  /// How far the phase has turned since the start. A standing wave turns by pi at each zero.
  double phase;
};

double turn_between(std::complex<double> before, std::complex<double> after) {
  return std::abs(std::arg(after * std::conj(before)));
}

std::vector<height> heights_of(std::span<const std::complex<double>> mode) {
  std::vector<height> all;
  double phase = 0;
  for (std::size_t k = 0; k < mode.size(); ++k) {
    if (k > 0) phase += turn_between(mode[k - 1], mode[k]);
    all.push_back({static_cast<double>(k), std::log(std::max(std::abs(mode[k]), 1e-300)), phase});
  }
  return all;
}

/// Each is the top of a parabola through three samples.
std::vector<height> peaks_of(const std::vector<height>& all) {
  std::vector<height> peaks;
  for (std::size_t k = 1; k + 1 < all.size(); ++k) {
    const double rise = all[k].logarithm - all[k - 1].logarithm;
    const double fall = all[k].logarithm - all[k + 1].logarithm;
    if (rise <= 0 || fall < 0) continue;
    const double offset = (rise - fall) / (2 * (rise + fall));
    peaks.push_back({all[k].time + offset, all[k].logarithm + (rise - fall) * offset / 4,
                     all[k].phase + offset * (all[k + 1].phase - all[k - 1].phase) / 2});
  }
  return peaks;
}

/// Ripples on one part of the window say nothing of the rest.
bool reach_both_ends(const std::vector<height>& peaks, double end) {
  if (peaks.size() < 2) return false;
  const double spacing =
      (peaks.back().time - peaks[0].time) / static_cast<double>(peaks.size() - 1);
  return std::max(peaks[0].time, end - peaks.back().time) < 2 * spacing;
}

envelope_line line_through(const std::vector<height>& points, double dt) {
  const auto mean = [&](const auto& value) {
    double sum = 0;
    for (const height& each : points) sum += value(each);
    return sum / static_cast<double>(points.size());
  };
  const double time = mean([](const height& at) { return at.time; });
  const double level = mean([](const height& at) { return at.logarithm; });
  const double slope = mean([&](const height& at) { return (at.time - time) * at.logarithm; }) /
                       mean([&](const height& at) { return std::pow(at.time - time, 2); });
  const double scatter = std::sqrt(mean([&](const height& at) {
    return std::pow(at.logarithm - level - slope * (at.time - time), 2);
  }));
  const double turning =
      (points.back().phase - points[0].phase) / (points.back().time - points[0].time);
  return {slope / dt, turning / dt, points.size() < 3 || scatter > most_scatter};
}

}  // namespace

std::optional<envelope_line> fit_envelope(std::span<const std::complex<double>> mode, double dt) {
  const std::vector<height> all = heights_of(mode);
  const std::vector<height> peaks = peaks_of(all);
  if (reach_both_ends(peaks, all.back().time)) return line_through(peaks, dt);
  const auto passes_zero = [](const height& before, const height& after) {
    return after.phase - before.phase > std::numbers::pi / 2;
  };
  if (std::ranges::adjacent_find(all, passes_zero) != all.end()) return std::nullopt;
  return line_through(all, dt);
}

}  // namespace vlasov
