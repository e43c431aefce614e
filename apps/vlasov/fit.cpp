// The matrix pencil method of Hua and Sarkar writes the signal as a sum of complex exponentials. A
// line through its peaks would need one wave to have outgrown the others already.
#include "fit.hpp"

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

}  // namespace

std::optional<fitted_wave> fit_wave(const history& samples, double dt, time_window wanted) {
  const index last = std::min<index>(std::llround(wanted.to / dt), std::ssize(samples) - 1);
  // A run that ends early has the same share of its length fitted.
  const auto first = static_cast<index>(static_cast<double>(last) * wanted.from / wanted.to);
  const index stride =
      std::max<index>(1, std::min((last - first) / 128, static_cast<index>(longest_interval / dt)));
  matrix signal((last - first) / stride + 1, 1);
  for (index i = 0; i < signal.rows(); ++i) {
    const sample& at = samples[first + i * stride];
    signal(i) = {at.mode_real, at.mode_imag};
  }
  if (signal.rows() < least_samples || signal.isZero(0)) return std::nullopt;

  const matrix factors = factors_in(signal);
  const Eigen::MatrixXd sizes = sizes_of(signal, factors);
  const auto shows = [&](index wave, index i) {
    return sizes(i, wave) >= significant * sizes.row(i).maxCoeff();
  };
  Eigen::Index fastest = 0;
  sizes.row(sizes.rows() / 2).maxCoeff(&fastest);
  for (index wave = 0; wave < factors.rows(); ++wave) {
    if (shows(wave, sizes.rows() / 2) && shows(wave, sizes.rows() - 1) &&
        std::abs(factors(wave)) > std::abs(factors(fastest)))
      fastest = wave;
  }
  const std::complex<double> exponent =
      std::log(factors(fastest)) / (static_cast<double>(stride) * dt);
  return fitted_wave{exponent.real(),
                     std::abs(exponent.imag()),
                     {static_cast<double>(first) * dt, static_cast<double>(last) * dt}};
}

}  // namespace vlasov
