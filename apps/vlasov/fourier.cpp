#include "fourier.hpp"

#include <fftw3.h>

#ifdef BKMA_VLASOV_WITH_CUFFT
#include <bkma/backend/cuda/queue.hpp>

#include <cufft.h>
#endif

namespace vlasov {
namespace {

int extent(const bkma::array<double>& values, int axis) {
  return static_cast<int>(values.shape()[axis]);
}

class fftw_fourier : public fourier {
 public:
  explicit fftw_fourier(bkma::array<double>& values)
      : values_(values),
        on_host_(bkma::queue("cpu:1"), values.shape()),
        forward_(plan(forward)),
        backward_(plan(backward)) {}

  void transform(direction way) override {
    const std::span on_host(on_host_.data(), static_cast<std::size_t>(on_host_.size()));
    values_.copy_to(on_host);
    fftw_execute((way == forward ? forward_ : backward_).get());
    values_.copy_from(on_host);
  }

 private:
  using owned_plan = std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)>;

  /// A plan chosen by timing, or for another alignment, would change the bits from run to run.
  owned_plan plan(direction way) {
    auto* data = reinterpret_cast<fftw_complex*>(on_host_.data());
    return {
        fftw_plan_dft_2d(extent(values_, 0), extent(values_, 1), data, data, way, FFTW_ESTIMATE),
        fftw_destroy_plan};
  }

  bkma::array<double>& values_;
  bkma::array<double> on_host_;
  owned_plan forward_;
  owned_plan backward_;
};

#ifdef BKMA_VLASOV_WITH_CUFFT
class cufft_fourier : public fourier {
 public:
  cufft_fourier(const bkma::queue& on, bkma::array<double>& values)
      : data_(reinterpret_cast<cufftDoubleComplex*>(values.data())) {
    // cuFFT works on the current device.
    cudaPointerAttributes owner{};
    check(cudaPointerGetAttributes(&owner, data_));
    check(cudaSetDevice(owner.device));
    check(extent(values, 1) == 1
              ? cufftPlan1d(&plan_, extent(values, 0), CUFFT_Z2Z, 1)
              : cufftPlan2d(&plan_, extent(values, 0), extent(values, 1), CUFFT_Z2Z));
    check(cufftSetStream(plan_, bkma::cuda_stream(on)));
  }

  ~cufft_fourier() override { cufftDestroy(plan_); }

  void transform(direction way) override { check(cufftExecZ2Z(plan_, data_, data_, way)); }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess)
      throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
  }

  static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS)
      throw std::runtime_error("cuFFT failed with cufftResult " + std::to_string(status));
  }

  cufftDoubleComplex* data_;
  cufftHandle plan_ = 0;
};
#endif

}  // namespace

std::unique_ptr<fourier> plan_fourier([[maybe_unused]] const bkma::queue& on,
                                      bkma::array<double>& values) {
#ifdef BKMA_VLASOV_WITH_CUFFT
  if (on.backend() == bkma::backend::cuda) return std::make_unique<cufft_fourier>(on, values);
#endif
  return std::make_unique<fftw_fourier>(values);
}

}  // namespace vlasov
