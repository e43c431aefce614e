// The smallest pieces of work that reach each of a device's limits. They choose their own threads,
// which is what bkma's patterns are there to hide, and so they stand on the back ends directly.
#pragma once

#include <bkma/backend/queue.hpp>

#include <vector>

namespace bkma::bench {

/// Each call puts work on the queue. Those that return a number give the bytes or flops of it.
class probes {
 public:
  struct cache {
    const char* name;
    /// A power of two that fits this cache with room to spare, and no nearer one.
    index bytes;
  };

  probes() = default;
  probes(const probes&) = delete;
  probes& operator=(const probes&) = delete;
  virtual ~probes() = default;

  virtual std::vector<cache> caches() const = 0;
  /// The counts of workers that `stream` takes.
  virtual std::vector<index> crowds() const = 0;

  /// Reads `bytes` of `values` over and over. A CPU's threads each take their own.
  virtual double reread(const float* values, index bytes) = 0;
  /// Reads `count` values and writes as many, with all workers unless told. It may use `spare`.
  virtual double stream(float* values, float* spare, index count, index workers) = 0;
  virtual double multiply_add(bool fp64) = 0;
  /// One thread follows `links` from `*place`, and leaves there where it stopped.
  virtual void chase(const std::uint32_t* links, std::uint32_t* place, index steps) = 0;
  virtual void do_nothing() = 0;

  /// Host memory that the device copies directly. Empty if there is no such thing.
  virtual std::shared_ptr<void> pinned(index /*bytes*/) { return nullptr; }
};

inline constexpr index all_workers = 0;

std::unique_ptr<probes> cpu_probes(const queue& on);
std::unique_ptr<probes> gpu_probes(const queue& on);

}  // namespace bkma::bench
