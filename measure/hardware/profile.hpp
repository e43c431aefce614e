// What a device can do at best, by measurement.
#pragma once

#include <bkma/backend/queue.hpp>

#include <optional>
#include <vector>

namespace bkma::bench {

/// The two ceilings of a roofline.
struct roof {
  /// Bytes read and written.
  double gb_per_s;
  double gflops;

  /// Work with fewer flops for each byte than this is bound by memory.
  double ridge() const { return gflops / gb_per_s; }
};

struct memory_level {
  std::string name;
  /// On a CPU's caches, for each thread.
  index bytes_touched;
  double gb_per_s;
  double latency_ns;
};

/// The bandwidth that so many warps on each multiprocessor reach, or so many CPU threads.
struct crowd {
  index workers;
  double gb_per_s;
};

struct transfer_rates {
  double to_device_gb_per_s;
  double to_host_gb_per_s;
};

struct hardware_profile {
  /// The nearest first, and main memory last.
  std::vector<memory_level> levels;
  double copy_gb_per_s;
  double fp32_gflops;
  std::optional<double> fp64_gflops;
  /// For each of many launches in a row, and for one that is waited for.
  double launch_us;
  double round_trip_us;
  std::optional<transfer_rates> ordinary_transfers;
  std::optional<transfer_rates> pinned_transfers;
  std::vector<crowd> crowds;

  const memory_level& memory() const { return levels.back(); }
};

hardware_profile measure_hardware(const queue& on);

/// Takes a fraction of a second.
roof measure_fp64_roof(const queue& on);

}  // namespace bkma::bench
