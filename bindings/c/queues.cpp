// Errors, queues and memory.
#include "handles.hpp"

using bkma::c::guarded;
using bkma::c::required;
using bkma::detail::device_of;
using bkma::detail::refuse;

namespace {

/// Not a string, so that keeping a message cannot fail in turn.
thread_local char last_message[1024] = "";

bkma_status failed(bkma_status status, const char* message) {
  static_cast<void>(std::snprintf(last_message, sizeof last_message, "%s", message));
  return status;
}

bkma_status copy(bkma_queue* queue, void* to, const void* from, int64_t bytes,
                 bkma::detail::transfer way) {
  return guarded([&] {
    const bkma::queue& on = required("queue", queue).queue;
    if (bytes < 0 || (bytes > 0 && (to == nullptr || from == nullptr)))
      refuse("a copy needs two addresses, and a number of bytes that is not negative");
    if (bytes > 0) device_of(on).copy(to, from, bytes, way);
    on.wait();
  });
}

}  // namespace

bkma_status bkma::c::status_of_exception() noexcept {
  try {
    throw;
  } catch (const error& cause) {
    switch (cause.kind()) {
      case error_kind::invalid_argument: return failed(BKMA_INVALID_ARGUMENT, cause.what());
      case error_kind::out_of_memory: return failed(BKMA_OUT_OF_MEMORY, cause.what());
      case error_kind::device: return failed(BKMA_DEVICE_ERROR, cause.what());
      case error_kind::broken_reach: return failed(BKMA_BROKEN_REACH, cause.what());
      case error_kind::zero_pivot: return failed(BKMA_ZERO_PIVOT, cause.what());
    }
  } catch (const std::bad_alloc&) {
    return failed(BKMA_OUT_OF_MEMORY, "the host has run out of memory");
  } catch (const std::exception& cause) {
    return failed(BKMA_INTERNAL_ERROR, cause.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is reported below.
  }
  return failed(BKMA_INTERNAL_ERROR, "an exception of an unknown type was thrown");
}

const char* bkma_error_message() { return last_message; }

int bkma_c_version() { return 1000 * BKMA_C_VERSION_MAJOR + BKMA_C_VERSION_MINOR; }

bkma_status bkma_queue_create(const char* device, bkma_queue** made) {
  return guarded([&] {
    required("made", made) = nullptr;
    *made = new bkma_queue{bkma::library_queue(&required("device", device))};
  });
}

bkma_status bkma_queue_on_stream([[maybe_unused]] void* stream, [[maybe_unused]] int card,
                                 bkma_queue** made) {
  return guarded([&] {
    required("made", made) = nullptr;
#if defined(BKMA_DETAIL_CUDA)
    *made = new bkma_queue{bkma::cuda_queue(static_cast<cudaStream_t>(stream), card)};
#elif defined(BKMA_DETAIL_HIP)
    *made = new bkma_queue{bkma::hip_queue(static_cast<hipStream_t>(stream), card)};
#else
    bkma::detail::fail(bkma::error_kind::device,
                       "this build of bkma has no streams; build it for CUDA or HIP");
#endif
  });
}

bkma_status bkma_queue_wait(bkma_queue* queue) {
  return guarded([&] { required("queue", queue).queue.wait(); });
}

const char* bkma_queue_name(const bkma_queue* queue) { return queue ? queue->name.c_str() : ""; }

void bkma_queue_destroy(bkma_queue* queue) { delete queue; }

bkma_status bkma_allocate(bkma_queue* queue, int64_t bytes, void** memory) {
  return guarded([&] {
    required("memory", memory) = nullptr;
    if (bytes <= 0) refuse("bytes is ", bytes, ", but must be 1 or more");
    const std::shared_ptr<void> made = device_of(required("queue", queue).queue).allocate(bytes);
    const std::scoped_lock lock(queue->guard);
    queue->memory[made.get()] = made;
    *memory = made.get();
  });
}

bkma_status bkma_release(bkma_queue* queue, void* memory) {
  return guarded([&] {
    const std::scoped_lock lock(required("queue", queue).guard);
    if (memory != nullptr && queue->memory.erase(memory) == 0)
      refuse("this memory is not from bkma_allocate on this queue, or has been released");
  });
}

bkma_status bkma_copy_to_device(bkma_queue* queue, void* to, const void* from, int64_t bytes) {
  return copy(queue, to, from, bytes, bkma::detail::transfer::to_device);
}

bkma_status bkma_copy_to_host(bkma_queue* queue, void* to, const void* from, int64_t bytes) {
  return copy(queue, to, from, bytes, bkma::detail::transfer::to_host);
}
