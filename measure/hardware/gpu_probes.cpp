#include "gpu_kernels.hpp"
#include "probes.hpp"

#include <bkma/backend/array.hpp>

#include <bit>

namespace bkma::bench {
namespace {

#if defined(BKMA_DETAIL_CUDA)
using runtime = detail::cuda::runtime;
#elif defined(BKMA_DETAIL_HIP)
using runtime = detail::hip::runtime;
#endif

template <class Launcher>
class gpu_prober : public probes {
 public:
  explicit gpu_prober(const queue& on) : queue_(on), limits_(on.limits()), sink_(on, {1}) {}

  std::vector<cache> caches() const override {
    std::vector<cache> levels{{"L1", 16384}};
    // Large cards have this cache in halves, and may keep a line in both.
    const auto fitting =
        static_cast<index>(std::bit_floor(static_cast<std::size_t>(limits_.cache_bytes / 4)));
    if (fitting > 16384) levels.push_back({"L2", fitting});
    return levels;
  }

  std::vector<index> crowds() const override {
    std::vector<index> counts;
    for (index warps = 1; warps * limits_.subgroup_size <= limits_.threads_per_unit;
         warps += std::min(warps, full_group() / limits_.subgroup_size))
      counts.push_back(warps);
    return counts;
  }

  double reread(const float* values, index bytes) override {
    using kernels::four_floats;
    constexpr int rounds = 64;
    const index groups = 64 * limits_.units;
    launch(kernels::reread{reinterpret_cast<const four_floats*>(values),
                           static_cast<unsigned>(bytes / sizeof(four_floats) - 1), rounds, -1e30F,
                           sink_.data()},
           groups, full_group());
    return static_cast<double>(groups * full_group() * rounds * kernels::reread::in_flight) *
           sizeof(four_floats);
  }

  double stream(float* values, float* spare, index count, index workers) override {
    const index all_threads =
        workers == all_workers ? count / 4 : workers * limits_.subgroup_size * limits_.units;
    const index threads =
        workers == all_workers ? full_group() : std::min(full_group(), all_threads / limits_.units);
    launch(kernels::stream{spare, values, count, all_threads}, all_threads / threads, threads);
    return 2 * static_cast<double>(count) * sizeof(float);
  }

  double multiply_add(bool fp64) override {
    return fp64 ? multiply_add<double>() : multiply_add<float>();
  }

  void chase(const std::uint32_t* links, std::uint32_t* place, index steps) override {
    launch(kernels::chase{links, place, static_cast<int>(steps)}, 1, limits_.subgroup_size);
  }

  void do_nothing() override { chase(nullptr, nullptr, 0); }

#if defined(BKMA_DETAIL_CUDA) || defined(BKMA_DETAIL_HIP)
  std::shared_ptr<void> pinned(index bytes) override {
    void* memory = nullptr;
    detail::cuda::check<runtime>(runtime::allocate_host(&memory, static_cast<std::size_t>(bytes)),
                                 "pin host memory");
    return {memory, runtime::release_host};
  }
#endif

 private:
  index full_group() const { return std::min<index>(kernels::threads, limits_.threads_per_group); }

  template <class Kernel>
  void launch(const Kernel& kernel, index groups, index threads) {
    for (index first = 0; first < groups; first += limits_.groups_per_launch) {
      Launcher::launch(detail::device_of(queue_), kernel, first,
                       std::min(limits_.groups_per_launch, groups - first), threads, 0);
    }
  }

  template <class T>
  double multiply_add() {
    using kernel = kernels::multiply_add<T>;
    constexpr int rounds = 256;
    const index groups = 96 * limits_.units;
    launch(kernel{rounds, T{0.75F}, sink_.data()}, groups, full_group());
    return static_cast<double>(2 * groups * full_group() * rounds * kernel::unrolled *
                               kernel::chains);
  }

  queue queue_;
  device_limits limits_;
  array<float> sink_;
};

template <class Launcher>
std::unique_ptr<probes> probes_for(const queue& on) {
  if constexpr (std::is_void_v<Launcher>) {
    detail::refuse("this build has no kernels for ", on.name());
  } else {
    return std::make_unique<gpu_prober<Launcher>>(on);
  }
}

}  // namespace

std::unique_ptr<probes> gpu_probes(const queue& on) {
  return probes_for<detail::toolchain::launcher>(on);
}

}  // namespace bkma::bench
