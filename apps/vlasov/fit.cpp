// The matrix pencil method of Hua and Sarkar writes the signal as a sum of complex exponentials,
// and so finds a wave that has not yet outgrown the others. But it also writes a nonlinear wave,
// whose rate drifts, as such a sum, and then no term means anything. That gets the envelope's rate.
#include "fit.hpp"

#include "envelope.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace vlasov {
namespace {

using matrix = Eigen::MatrixXcd;

constexpr index least_samples = 12;
constexpr index most_lags = 48;
constexpr index most_waves = 16;
/// Samples this far apart still resolve several times the plasma frequency.
constexpr double longest_interval = 0.4;
/// A wave weaker than this, beside the strongest, is noise.
constexpr double noise = 1e-7;
/// One that is weaker than this in the window's middle, or at its end, is not a candidate.
constexpr double significant = 0.02;

// An exponent is a wave's rate plus i times its frequency. These two are differences of exponents,
// times the window's length.
/// Waves that are nearer to each other than this are one wave whose rate or frequency drifts.
constexpr double least_separation = 5;
/// A real wave is found again, within this, in the first and in the last three quarters.
constexpr double most_drift = 0.25;
/// A wave weaker than this, beside the chosen one in the window's middle, does not blur it.
constexpr double blurring = 0.1;

using decomposition = Eigen::JacobiSVD<matrix>;
constexpr unsigned thin = Eigen::ComputeThinU | Eigen::ComputeThinV;

/// What each wave is multiplied by from one sample to the next.
matrix factors_in(const matrix& signal) {
  const index lags = std::min<index>(signal.rows() / 3, most_lags);
  matrix hankel(lags + 1, signal.rows() - lags);
  for (index column = 0; column < hankel.cols(); ++column)
    hankel.col(column) = signal.middleRows(column, lags + 1);
  decomposition parts(hankel, thin);
  const matrix basis =
      parts.matrixU().leftCols(std::min({parts.setThreshold(noise).rank(), lags, most_waves}));
  const matrix advance =
      decomposition(basis.topRows(lags), thin).solve(matrix(basis.bottomRows(lags)));
  return Eigen::ComplexEigenSolver<matrix>(advance, false).eigenvalues();
}

/// How large each wave is, in a column, at each sample.
Eigen::MatrixXd sizes_of(const matrix& signal, const matrix& factors) {
  const index last = signal.rows() - 1;
  matrix waves(signal.rows(), factors.rows());
  for (index wave = 0; wave < factors.rows(); ++wave) {
    // Each is 1 where it is largest.
    const index peak = std::abs(factors(wave)) > 1 ? last : 0;
    for (index i = 0; i <= last; ++i)
      waves(i, wave) = std::pow(factors(wave), static_cast<double>(i - peak));
  }
  const matrix weights = decomposition(waves, thin).solve(signal);
  return (waves * weights.col(0).asDiagonal()).cwiseAbs();
}

struct pencil_wave {
  /// For one interval between samples. The frequency is not negative.
  std::complex<double> exponent;
  bool separate;
};

pencil_wave fastest_wave_in(const matrix& signal) {
  const matrix factors = factors_in(signal);
  const Eigen::MatrixXd sizes = sizes_of(signal, factors);
  const index last = sizes.rows() - 1;
  const index middle = sizes.rows() / 2;
  const auto shows = [&](index wave, index i) {
    return sizes(i, wave) >= significant * sizes.row(i).maxCoeff();
  };
  Eigen::Index fastest = 0;
  sizes.row(middle).maxCoeff(&fastest);
  for (index wave = 0; wave < factors.rows(); ++wave) {
    if (shows(wave, middle) && shows(wave, last) &&
        std::abs(factors(wave)) > std::abs(factors(fastest)))
      fastest = wave;
  }
  bool separate = true;
  for (index wave = 0; wave < factors.rows(); ++wave) {
    const double distance = std::abs(std::log(factors(wave) / factors(fastest)));
    if (wave != fastest && sizes(middle, wave) > blurring * sizes(middle, fastest) &&
        distance * static_cast<double>(last) < least_separation)
      separate = false;
  }
  const std::complex<double> exponent = std::log(factors(fastest));
  return {{exponent.real(), std::abs(exponent.imag())}, separate};
}

bool is_steady(const pencil_wave& wave, const matrix& signal) {
  const index rows = signal.rows() * 3 / 4;
  const auto agrees = [&](const matrix& part) {
    if (part.isZero(0)) return false;
    const double drift = std::abs(fastest_wave_in(part).exponent - wave.exponent);
    return drift * static_cast<double>(signal.rows()) < most_drift;
  };
  return agrees(signal.topRows(rows)) && agrees(signal.bottomRows(rows));
}

}  // namespace

std::optional<fitted_wave> fit_wave(const history& samples, double dt, time_window wanted) {
  const index last = std::min<index>(std::llround(wanted.to / dt), std::ssize(samples) - 1);
  // A run that ends early has the same share of its length fitted.
  const auto first = static_cast<index>(static_cast<double>(last) * wanted.from / wanted.to);
  const time_window window{static_cast<double>(first) * dt, static_cast<double>(last) * dt};
  std::vector<std::complex<double>> mode;
  for (index step = first; step <= last; ++step)
    mode.emplace_back(samples[step].mode_real, samples[step].mode_imag);
  const index stride =
      std::max<index>(1, std::min((last - first) / 128, static_cast<index>(longest_interval / dt)));
  matrix signal((last - first) / stride + 1, 1);
  for (index i = 0; i < signal.rows(); ++i) signal(i) = mode[i * stride];
  if (signal.rows() < least_samples || signal.isZero(0)) return std::nullopt;

  const pencil_wave wave = fastest_wave_in(signal);
  const bool steady = is_steady(wave, signal);
  if (!steady || !wave.separate) {
    if (const std::optional<envelope_line> line = fit_envelope(mode, dt))
      return fitted_wave{line->rate, line->frequency, window, true, line->poor};
  }
  const std::complex<double> exponent = wave.exponent / (static_cast<double>(stride) * dt);
  return fitted_wave{exponent.real(), exponent.imag(), window, false, !steady};
}

std::optional<fitted_wave> fit_wave(const history& samples, const plasma_case& run) {
  if (run.magnetic_field == 0) return fit_wave(samples, run.dt, run.fit_window);
  // The changes from step to step have the same waves, but for the one that stays.
  history changes(std::max<std::size_t>(samples.size() - 1, 1));
  for (std::size_t step = 0; step + 1 < samples.size(); ++step) {
    changes[step].mode_real = samples[step + 1].mode_real - samples[step].mode_real;
    changes[step].mode_imag = samples[step + 1].mode_imag - samples[step].mode_imag;
  }
  return fit_wave(changes, run.dt, run.fit_window);
}

}  // namespace vlasov
