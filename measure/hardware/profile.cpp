#include "profile.hpp"

#include "measure/random_data.hpp"
#include "measure/timing.hpp"
#include "probes.hpp"

#include <bkma/backend/array.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace bkma::bench {
namespace {

constexpr index mebibyte = index{1} << 20;

class prober {
 public:
  explicit prober(const queue& on)
      : queue_(on),
        probes_(on.limits().gpu ? gpu_probes(on) : cpu_probes(on)),
        values_(on, {array_bytes() / index{sizeof(float)}}),
        spare_(on, {on.limits().gpu ? values_.size() : 0}) {
    fill(on, values_.data(), values_.size(), {1, 0, 1});
  }

  double stream_rate(index workers) {
    return billions_a_second(
        [&] { return probes_->stream(values_.data(), spare_.data(), values_.size(), workers); });
  }

  double arithmetic_rate(bool fp64) {
    return billions_a_second([&] { return probes_->multiply_add(fp64); });
  }

  hardware_profile everything() {
    const device_limits& limits = queue_.limits();
    hardware_profile found{.copy_gb_per_s = copy_rate(), .fp32_gflops = arithmetic_rate(false)};
    if (limits.fp64) found.fp64_gflops = arithmetic_rate(true);
    for (const probes::cache& level : probes_->caches()) {
      if (!limits.gpu && level.bytes * limits.units > array_bytes()) continue;
      const double rate =
          billions_a_second([&] { return probes_->reread(values_.data(), level.bytes); });
      found.levels.push_back({level.name, level.bytes, rate, latency_ns(level.bytes)});
    }
    found.levels.push_back(
        {"memory", array_bytes(), stream_rate(all_workers), latency_ns(array_bytes())});
    for (const index workers : probes_->crowds())
      found.crowds.push_back({workers, stream_rate(workers)});

    constexpr int launches = 200;
    const auto many = [&](bool waiting) {
      return 1e6 / launches * median_seconds(queue_, [&] {
               for (int k = 0; k < launches; ++k) {
                 probes_->do_nothing();
                 if (waiting) queue_.wait();
               }
             });
    };
    found.launch_us = many(false);
    found.round_trip_us = many(true);

    if (!limits.gpu) return found;
    std::vector<std::byte> ordinary(transfer_bytes);
    found.ordinary_transfers = transfers_with(ordinary.data());
    if (const std::shared_ptr<void> pinned = probes_->pinned(transfer_bytes))
      found.pinned_transfers = transfers_with(pinned.get());
    return found;
  }

 private:
  static constexpr index transfer_bytes = 128 * mebibyte;

  /// Far more than the caches hold, and little enough to leave a small card room for two.
  index array_bytes() const {
    const device_limits& limits = queue_.limits();
    return (limits.gpu && limits.memory_bytes >= 8192 * mebibyte ? 1024 : 256) * mebibyte;
  }

  /// `work` returns how many bytes or flops it stands for.
  template <class Work>
  double billions_a_second(const Work& work) {
    double amount = 0;
    const double seconds = median_seconds(queue_, [&] { amount = static_cast<double>(work()); });
    return 1e-9 * amount / seconds;
  }

  double copy_rate() {
    array<float> other(queue_, values_.shape());
    return billions_a_second([&] {
      plain_copy(queue_, other.data(), values_.data(), array_bytes());
      return 2 * array_bytes();
    });
  }

  /// Each load's address is the last one's value, in a random cycle that no prefetcher can follow.
  double latency_ns(index bytes) {
    constexpr std::uint32_t words_a_link = 32;
    constexpr index steps = 65536;
    std::vector<std::uint32_t> links(static_cast<std::size_t>(bytes) / sizeof(std::uint32_t));
    std::vector<std::uint32_t> order(links.size() / words_a_link);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::minstd_rand(static_cast<std::uint32_t>(bytes)));
    for (std::uint32_t from = order.back(); const std::uint32_t to : order)
      links[std::exchange(from, to) * words_a_link] = to * words_a_link;
    const array<std::uint32_t> chain(queue_, {std::ssize(links)}, links);
    array<std::uint32_t> place(queue_, {1}, std::vector<std::uint32_t>{0});
    return 1e9 / steps *
           median_seconds(queue_, [&] { probes_->chase(chain.data(), place.data(), steps); });
  }

  transfer_rates transfers_with(void* host) {
    const auto rate = [&](void* to, const void* from, detail::transfer way) {
      return billions_a_second([&] {
        detail::device_of(queue_).copy(to, from, transfer_bytes, way);
        return transfer_bytes;
      });
    };
    return {rate(spare_.data(), host, detail::transfer::to_device),
            rate(host, spare_.data(), detail::transfer::to_host)};
  }

  queue queue_;
  std::unique_ptr<probes> probes_;
  array<float> values_;
  array<float> spare_;
};

}  // namespace

hardware_profile measure_hardware(const queue& on) { return prober(on).everything(); }

roof measure_fp64_roof(const queue& on) {
  prober measuring(on);
  return {measuring.stream_rate(all_workers), measuring.arithmetic_rate(true)};
}

}  // namespace bkma::bench
