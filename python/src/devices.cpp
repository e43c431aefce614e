#include "devices.hpp"

#ifdef BKMA_PYTHON_CUDA
#include <bkma/backend/cuda/queue.hpp>

#include <map>
#include <mutex>
#endif

namespace bkma::python {
namespace {

#ifdef BKMA_PYTHON_CUDA

using card_scope = detail::cuda::device_scope<detail::cuda::runtime>;

/// Opening a card allocates host memory, which would spoil a graph that is being captured.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

queue queue_on_card(int device, std::uintptr_t stream) {
  static std::mutex guard;
  // Never destroyed: at exit, the driver may be gone first.
  static auto& cards = *new std::map<int, queue>;
  const std::scoped_lock lock(guard);
  if (!cards.contains(device)) {
    const card_scope current(device);
    const relaxed_capture relaxed;
    cards.emplace(device, cuda_queue(nullptr, device));
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return cuda_queue(reinterpret_cast<cudaStream_t>(stream), cards.at(device));
}

#else

struct card_scope {
  explicit card_scope(int /*device*/) {}
};

queue queue_on_card(int device, std::uintptr_t /*stream*/) {
  detail::fail(error_kind::device, "the array is on CUDA device ", device,
               ", but bkma was built without CUDA; install it again with nvcc on the PATH");
}

#endif

}  // namespace

queue queue_on(device_number device, std::uintptr_t stream) {
  return device ? queue_on_card(*device, stream) : library_queue("cpu");
}

std::shared_ptr<void> enter_card(int device) { return std::make_shared<card_scope>(device); }

}  // namespace bkma::python
