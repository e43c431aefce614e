#pragma once

#include <bkma/backend/array.hpp>

namespace vlasov {

/// Unnormalised transforms, in place, of a complex array of shape (nx, ny, 2). Under CUDA they run
/// on the device, with cuFFT. Other GPUs send this small array to FFTW on the host.
class fourier {
 public:
  /// The sign of the exponent.
  enum direction : std::int8_t { forward = -1, backward = 1 };

  fourier() = default;
  fourier(const fourier&) = delete;
  fourier& operator=(const fourier&) = delete;
  virtual ~fourier() = default;

  virtual void transform(direction way) = 0;
};

std::unique_ptr<fourier> plan_fourier(const bkma::queue& on, bkma::array<double>& values);

}  // namespace vlasov
