#include "emulated_gpu.hpp"

#include <bkma/backend/cpu/device.hpp>
#include <bkma/backend/reach_flags.hpp>

#include <boost/context/fiber.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

namespace emulated {
namespace {

constexpr int garbage = 0xff;

/// Exceptions cannot leave a fibre.
void require(bool holds, const char* complaint) {
  if (holds) return;
  std::fprintf(stderr, "emulated GPU: %s\n", complaint);
  std::abort();
}

class device : public bkma::detail::cpu::host_device {
 public:
  explicit device(const bkma::device_limits& limits) : host_device(1), limits_(limits) {}
  bkma::backend kind() const override { return launcher::kind; }
  std::string name() const override { return "emulated GPU"; }
  const bkma::device_limits& limits() const override { return limits_; }
  bkma::detail::reach_flags* broken_reaches() const override { return &broken_reaches_; }

  /// The size is not rounded up, so that AddressSanitizer sees any access past it.
  std::shared_ptr<void> allocate(bkma::index bytes) override {
    check_fits_memory(bytes, *this);
    constexpr std::align_val_t alignment{bkma::detail::allocation_alignment};
    return {operator new(static_cast<std::size_t>(bytes), alignment),
            [](void* unused) { operator delete(unused, alignment); }};
  }

 private:
  bkma::device_limits limits_;
  mutable bkma::detail::reach_flags broken_reaches_{
      std::make_shared<std::array<unsigned, bkma::detail::reach_flags::count>>()};
};

}  // namespace

struct pending_copy {
  void* to;
  const void* from;
  std::size_t bytes;
};

struct meeting {
  int arrived = 0;
  int round = 0;
};

struct fibre {
  /// Where to go on: the thread's own place while it is suspended, and else the scheduler's.
  boost::context::fiber other_side;
  std::deque<std::vector<pending_copy>> batches;
  std::vector<std::byte> offered;
  const meeting* waits_at = nullptr;
  int waits_in_round = 0;
  bool finished = false;
};

class machine {
 public:
  machine() = default;
  machine(const machine&) = delete;
  machine& operator=(const machine&) = delete;

  /// The fibres return by themselves, as AddressSanitizer could not follow their unwinding.
  ~machine() {
    kernel = nullptr;
    for (const auto& each : fibres) switch_sides(*each);
  }

  void run_group(const std::function<void(const group&)>& body, bkma::index id) {
    kernel = &body;
    group_id = id;
    std::memset(on_chip.get(), garbage, on_chip_bytes);
    subgroups.assign(static_cast<std::size_t>(threads / subgroup_size), {});
    for (int thread = 0; thread < threads; ++thread) start(fibre_of(thread));
    std::vector<int> order(static_cast<std::size_t>(threads));
    std::iota(order.begin(), order.end(), 0);
    for (int left = threads; left > 0;) {
      std::ranges::shuffle(order, random);
      bool moved = false;
      for (const int thread : order) {
        fibre& next = fibre_of(thread);
        if (next.finished ||
            (next.waits_at != nullptr && next.waits_at->round == next.waits_in_round))
          continue;
        switch_sides(next);
        moved = true;
        left -= next.finished ? 1 : 0;
      }
      require(moved, "some threads wait at a barrier that others never reach");
    }
  }

  void meet(meeting& place, int expected, int thread) {
    fibre& me = fibre_of(thread);
    me.waits_at = &place;
    me.waits_in_round = place.round;
    if (++place.arrived == expected) place = {0, place.round + 1};
    switch_sides(me);
  }

  fibre& fibre_of(int thread) {
    while (std::ssize(fibres) <= thread) add_fibre();
    return *fibres[static_cast<std::size_t>(thread)];
  }

  /// Each host thread has its own, so that launches may overlap.
  static machine& only() {
    static thread_local machine instance;
    return instance;
  }

  int threads = 0;
  int subgroup_size = 0;
  std::shared_ptr<void> on_chip;
  std::size_t on_chip_bytes = 0;
  meeting everyone;
  std::vector<meeting> subgroups;
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)

 private:
  static void switch_sides(fibre& which) {
    which.other_side = std::move(which.other_side).resume();
  }

  /// A fibre is the same thread of one group after another.
  void add_fibre() {
    const auto thread = static_cast<int>(fibres.size());
    fibre& added = *fibres.emplace_back(std::make_unique<fibre>());
    added.other_side = [this, thread, &added](boost::context::fiber&& scheduler) {
      added.other_side = std::move(scheduler);
      while (kernel != nullptr) {
        (*kernel)(group(*this, group_id, thread));
        added.finished = true;
        switch_sides(added);
      }
      return std::move(added.other_side);
    };
  }

  static void start(fibre& fresh) {
    fresh.batches.assign(1, {});
    fresh.waits_at = nullptr;
    fresh.finished = false;
  }

  std::vector<std::unique_ptr<fibre>> fibres;
  const std::function<void(const group&)>* kernel = nullptr;
  bkma::index group_id = 0;
};

int group::size() const { return machine_->threads; }
int group::subgroup_size() const { return machine_->subgroup_size; }
std::byte* group::on_chip() const { return static_cast<std::byte*>(machine_->on_chip.get()); }
void group::barrier() const { machine_->meet(machine_->everyone, size(), thread_); }

void group::subgroup_barrier() const {
  machine_->meet(machine_->subgroups[static_cast<std::size_t>(thread_ / subgroup_size())],
                 subgroup_size(), thread_);
}

void group::exchange(void* value, std::size_t bytes, int source) const {
  const auto* first = static_cast<const std::byte*>(value);
  machine_->fibre_of(thread_).offered.assign(first, first + bytes);
  subgroup_barrier();
  std::memcpy(value,
              machine_->fibre_of(thread_ - thread_ % subgroup_size() + source).offered.data(),
              bytes);
  subgroup_barrier();
}

void group::check_aligned(void* to, const void* from, std::size_t alignment) {
  require(
      (reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % alignment ==
          0,
      "a copy is misaligned");
}

void group::defer_copy(void* to, const void* from, std::size_t bytes) const {
  std::memset(to, garbage, bytes);
  machine_->fibre_of(thread_).batches.back().push_back({to, from, bytes});
}

void group::await(const unsigned* word) const {
  require(*word == 1, "a group waits for one that may not have started");
}

void group::commit_copies() const { machine_->fibre_of(thread_).batches.emplace_back(); }

void group::wait_copies(int pending) const {
  require(pending <= 2, "too many batches of copies are pending");
  for (auto& batches = machine_->fibre_of(thread_).batches; std::ssize(batches) > pending + 1;
       batches.pop_front()) {
    for (const pending_copy& copy : batches.front()) std::memcpy(copy.to, copy.from, copy.bytes);
  }
}

std::shared_ptr<bkma::detail::device> open(const bkma::device_limits& limits) {
  return std::make_shared<device>(limits);
}

void run_groups(const bkma::device_limits& limits, const std::function<void(const group&)>& kernel,
                bkma::index first_group, bkma::index groups, bkma::index threads,
                bkma::index on_chip_bytes) {
  require(groups <= limits.groups_per_launch && threads <= limits.threads_per_group &&
              threads % limits.subgroup_size == 0 &&
              on_chip_bytes <= limits.on_chip_bytes_per_group,
          "a launch exceeds the device's limits");
  machine& state = machine::only();
  state.threads = static_cast<int>(threads);
  state.subgroup_size = static_cast<int>(limits.subgroup_size);
  while (limits.narrowest_subgroup > 0 && state.subgroup_size > limits.narrowest_subgroup &&
         state.random() % 2 == 0) {
    state.subgroup_size /= 2;
  }
  state.on_chip_bytes = static_cast<std::size_t>(on_chip_bytes);
  // Exactly the size asked for, so that AddressSanitizer sees any access past it.
  state.on_chip = {std::malloc(state.on_chip_bytes), [](void* bytes) { std::free(bytes); }};
  std::vector<bkma::index> order(static_cast<std::size_t>(groups));
  std::iota(order.begin(), order.end(), first_group);
  std::ranges::shuffle(order, state.random);
  for (const bkma::index id : order) state.run_group(kernel, id);
}

}  // namespace emulated
