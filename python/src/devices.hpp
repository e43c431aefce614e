// The queues that Python's calls run on.
#pragma once

#include <bkma/backend/queue.hpp>

#include <optional>

namespace bkma::python {

/// A CUDA device's number, or nothing for the CPU.
using device_number = std::optional<int>;

inline constexpr std::uintptr_t default_stream = 0;

queue queue_on(device_number device, std::uintptr_t stream);

/// The threads that a CPU queue would have if this thread opened it now.
index cpu_threads();

/// For the calls of all threads. With 0, OpenMP's own setting holds.
void set_cpu_threads(int threads);

/// Whether work on the stream would become part of a CUDA graph, or spoil one.
bool is_in_capture(int device, std::uintptr_t stream);

/// Until the result is released, this thread may release memory while other streams are captured.
std::shared_ptr<void> relax_capture(int device);

/// Makes a card current until the result is released, with no context on the card that was.
std::shared_ptr<void> enter_card(int device);

}  // namespace bkma::python
