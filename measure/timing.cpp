#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

namespace bkma::bench {

double seconds_for(const queue& on, const std::function<void()>& run, int times) {
  on.wait();
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < times; ++k) run();
  on.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

double median_seconds(const queue& on, const std::function<void()>& run,
                      const std::function<void()>& reset) {
  const double warm_up = seconds_for(on, run, 1);
  // Short runs go back to back, so that waking the host is a small part of a sample.
  const int runs_a_sample = warm_up < 2e-3 ? 4 : 1;
  std::vector<double> samples(warm_up < 0.1 ? 7 : 3);
  for (double& sample : samples) {
    reset();
    sample = seconds_for(on, run, runs_a_sample);
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void plain_copy(const queue& on, void* to, const void* from, index bytes) {
  if (on.limits().gpu)
    return detail::device_of(on).copy(to, from, bytes, detail::transfer::within_device);
  constexpr index page = 4096;
  detail::cpu::threads::share(
      on.limits().units, detail::divide_up(bytes, page), [&](index, index first, index last) {
        if (first == last) return;
        std::memcpy(static_cast<std::byte*>(to) + first * page,
                    static_cast<const std::byte*>(from) + first * page,
                    static_cast<std::size_t>(std::min(last * page, bytes) - first * page));
      });
}

}  // namespace bkma::bench
