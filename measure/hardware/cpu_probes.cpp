#include "probes.hpp"

#include <bit>
#include <numeric>

namespace bkma::bench {
namespace {

namespace cpu = detail::cpu;

constexpr index reread_bytes_a_thread = index{1} << 30;
constexpr index multiply_add_rounds = index{1} << 22;

template <class T, int Bytes>
struct simd_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops this attribute from a dependent alias.
  typedef T type __attribute__((vector_size(Bytes), may_alias));
};

/// Enough independent sums to keep two pipelines of four or five stages full, in 16 registers.
template <class T, int Bytes>
struct chains {
  using simd = typename simd_of<T, Bytes>::type;
  static constexpr int count = 12;
  static constexpr index values = count * Bytes / sizeof(T);

  chains() {
    BKMA_UNROLL
    for (int k = 0; k < count; ++k) sums[k] = simd{} + static_cast<T>(k);
  }

  /// So that the compiler cannot leave the work out.
  void keep() {
    BKMA_UNROLL
    for (int k = 1; k < count; ++k) sums[0] += sums[k];
    [[maybe_unused]] const volatile simd kept = sums[0];
  }

  simd sums[count];
};

class cpu_prober : public probes {
 public:
  explicit cpu_prober(const queue& on)
      : threads_(on.limits().units), level_2_(on.limits().cache_bytes) {}

  std::vector<cache> caches() const override {
    const auto fitting = static_cast<index>(std::bit_floor(static_cast<std::size_t>(level_2_)));
    std::vector<cache> levels{{"L1", 16384}, {"L2", fitting / 4}};
#ifdef _SC_LEVEL3_CACHE_SIZE
    if (6 * fitting * threads_ <= sysconf(_SC_LEVEL3_CACHE_SIZE))
      levels.push_back({"L3", 4 * fitting});
#endif
    return levels;
  }

  std::vector<index> crowds() const override {
    std::vector<index> counts;
    for (index count = 1; count < threads_; count *= 2) counts.push_back(count);
    counts.push_back(threads_);
    return counts;
  }

  double reread(const float* values, index bytes) override {
    on_each(threads_, [&](index thread, auto width) {
      chains<float, width> read;
      const auto* own = reinterpret_cast<const typename simd_of<float, width>::type*>(values) +
                        thread * bytes / width;
      for (index done = 0; done < reread_bytes_a_thread; done += bytes) {
        for (index i = 0; i < bytes / width; i += 8) {
          BKMA_UNROLL
          for (int k = 0; k < 8; ++k) read.sums[k] += own[i + k];
        }
      }
      read.keep();
    });
    return static_cast<double>(threads_ * reread_bytes_a_thread);
  }

  // In place, as bkma works: a CPU writes fastest to what it has just read. Each thread keeps
  // several streams going, as one alone does not have enough lines in flight.
  double stream(float* values, float* /*spare*/, index count, index workers) override {
    constexpr index streams = 4;
    const index threads = workers == all_workers ? threads_ : workers;
    // An odd number of cache lines keeps the streams out of each other's cache sets.
    const index length = (count / threads / streams / 32 * 2 - 1) * 16;
    on_each(threads, [&](index thread, auto width) {
      auto* own = reinterpret_cast<typename simd_of<float, width>::type*>(
          values + thread * streams * length);
      const index steps = length * index{sizeof(float)} / width;
      for (index i = 0; i < steps; ++i) {
        BKMA_UNROLL
        for (index k = 0; k < streams; ++k) own[k * steps + i] += 1;
      }
    });
    return static_cast<double>(2 * threads * streams * length) * sizeof(float);
  }

  double multiply_add(bool fp64) override {
    return fp64 ? multiply_add<double>() : multiply_add<float>();
  }

  void chase(const std::uint32_t* links, std::uint32_t* place, index steps) override {
    std::uint32_t at = *place;
    for (index step = 0; step < steps; ++step) at = links[at];
    *place = at;
  }

  void do_nothing() override {
    on_each(threads_, [](index, auto) {});
  }

 private:
  template <class Work>
  static void on_each(index threads, const Work& work) {
    const cpu::instruction_set simd = cpu::widest_instruction_set();
    cpu::threads::share(threads, threads, [&](index thread, index, index) {
      cpu::run_with(simd, [&](auto width) { work(thread, width); });
    });
  }

  template <class T>
  double multiply_add() {
    std::vector<index> values(static_cast<std::size_t>(threads_));
    on_each(threads_, [&](index thread, auto width) {
      chains<T, width> work;
      for (index round = 0; round < multiply_add_rounds; ++round) {
        BKMA_UNROLL
        for (int k = 0; k < work.count; ++k) work.sums[k] = work.sums[k] * T{0.75} + T{0.3125};
      }
      work.keep();
      values[static_cast<std::size_t>(thread)] = work.values;
    });
    return static_cast<double>(2 * multiply_add_rounds * std::reduce(values.begin(), values.end()));
  }

  index threads_;
  index level_2_;
};

}  // namespace

std::unique_ptr<probes> cpu_probes(const queue& on) { return std::make_unique<cpu_prober>(on); }

}  // namespace bkma::bench
