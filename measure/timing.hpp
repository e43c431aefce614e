// How everything in this project is timed.
#pragma once

#include <bkma/backend/queue.hpp>

#include <functional>

namespace bkma::bench {

/// The mean of so many runs, back to back.
double seconds_for(const queue& on, const std::function<void()>& run, int times);

/// Seconds for one `run`: the median of several samples, after a warm-up. `reset` comes before each
/// sample and is not timed.
double median_seconds(
    const queue& on, const std::function<void()>& run, const std::function<void()>& reset = [] {});

/// The yardstick: the driver's copy on a GPU, and memcpy on each of the queue's threads on a CPU.
void plain_copy(const queue& on, void* to, const void* from, index bytes);

}  // namespace bkma::bench
