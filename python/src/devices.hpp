// The queues that Python's calls run on.
#pragma once

#include <bkma/backend/queue.hpp>

#include <optional>

namespace bkma::python {

/// A CUDA device's number, or nothing for the CPU.
using device_number = std::optional<int>;

queue queue_on(device_number device, std::uintptr_t stream);

/// Makes a card current until the result is released, with no context on the card that was.
std::shared_ptr<void> enter_card(int device);

}  // namespace bkma::python
