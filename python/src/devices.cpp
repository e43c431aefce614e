#include "devices.hpp"

#include <atomic>

#ifdef BKMA_PYTHON_CUDA
#include <bkma/backend/cuda/queue.hpp>

#include <map>
#include <mutex>
#endif

#ifdef _OPENMP
#include <omp.h>
#endif

namespace bkma::python {
namespace {

std::atomic<int> chosen_threads = 0;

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

bool stream_is_in_capture(std::uintptr_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (cudaStreamIsCapturing(reinterpret_cast<cudaStream_t>(stream), &status) == cudaSuccess)
    return status != cudaStreamCaptureStatusNone;
  // The default stream answers with an error while a stream that it waits for is being captured.
  static_cast<void>(cudaGetLastError());
  return true;
}

#else

struct card_scope {
  explicit card_scope(int /*device*/) {}
};

struct relaxed_capture {};

bool stream_is_in_capture(std::uintptr_t /*stream*/) { return false; }

queue queue_on_card(int device, std::uintptr_t /*stream*/) {
  detail::fail(error_kind::device, "the array is on CUDA device ", device,
               ", but bkma was built without CUDA; install it again with nvcc on the PATH");
}

#endif

}  // namespace

queue queue_on(device_number device, std::uintptr_t stream) {
  return device ? queue_on_card(*device, stream)
                : library_queue(detail::concat("cpu:", cpu_threads()));
}

index cpu_threads() {
#ifdef _OPENMP
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : omp_get_max_threads();
#else
  return 1;
#endif
}

void set_cpu_threads(int threads) { chosen_threads = threads; }

bool is_in_capture(int device, std::uintptr_t stream) {
  const card_scope current(device);
  return stream_is_in_capture(stream);
}

std::shared_ptr<void> relax_capture(int device) {
  struct relaxed_on_card {
    explicit relaxed_on_card(int card) : current(card) {}

    card_scope current;
    relaxed_capture relaxed;
  };
  return std::make_shared<relaxed_on_card>(device);
}

std::shared_ptr<void> enter_card(int device) { return std::make_shared<card_scope>(device); }

}  // namespace bkma::python
