// A SYCL queue as a device. Each command waits for the one before, so the queue need not be in
// order.
#pragma once

#include <bkma/backend/reach_flags.hpp>
#include <bkma/backend/sycl/limits.hpp>

#include <algorithm>
#include <mutex>

namespace bkma::detail::sycl_backend {

/// Runs `call`, and turns SYCL's exceptions into ours.
template <class Call>
auto checked(const char* doing, const Call& call) {
  try {
    return call();
  } catch (const sycl::exception& failure) {
    fail(failure.code() == sycl::errc::memory_allocation ? error_kind::out_of_memory
                                                         : error_kind::device,
         "SYCL could not ", doing, ": ", failure.what());
  }
}

class queue_device final : public device, public std::enable_shared_from_this<queue_device> {
 public:
  explicit queue_device(const sycl::queue& queue)
      : queue_device(queue, limits_of(queue.get_device())) {}

  queue_device(sycl::queue queue, const device_limits& limits)
      : queue_(std::move(queue)), limits_(limits) {
    if (!queue_.get_device().has(sycl::aspect::usm_device_allocations))
      fail(error_kind::device, name(), " has no unified shared memory");
    auto* words = sycl::malloc_host<unsigned>(reach_flags::count, queue_);
    if (words == nullptr)
      fail(error_kind::device, "SYCL could not allocate host memory for ", name());
    std::fill_n(words, reach_flags::count, 0U);
    broken_reaches_ = std::make_unique<reach_flags>(
        std::shared_ptr<void>(words, [this](void* unused) { sycl::free(unused, queue_); }));
  }

  ~queue_device() override {
    wait_quietly();
    for (const retired& block : retired_) sycl::free(block.memory, queue_);
  }

  const sycl::queue& queue() const { return queue_; }

  /// Completes when the work given so far has.
  sycl::event last_event() const {
    const std::scoped_lock lock(mutex_);
    return last_;
  }

  /// Adds a command after the earlier ones. `describe` takes a sycl::handler.
  template <class Describe>
  void submit(const char* doing, const Describe& describe) {
    const std::scoped_lock lock(mutex_);
    last_ = checked(doing, [&] {
      return queue_.submit([&](sycl::handler& command) {
        if (!queue_.is_in_order()) command.depends_on(last_);
        describe(command);
      });
    });
  }

  /// Later work waits for these events too. Only a command can join events in SYCL 2020.
  void depend_on(const std::vector<sycl::event>& events) {
    submit("wait for events", [&](sycl::handler& command) {
      command.depends_on(events);
      command.single_task([] {});
    });
  }

  backend kind() const override { return backend::sycl; }
  std::string name() const override {
    return queue_.get_device().get_info<sycl::info::device::name>();
  }
  const device_limits& limits() const override { return limits_; }

  std::shared_ptr<void> allocate(index bytes) override {
    return {device_memory(bytes), [self = shared_from_this()](void* unused) {
              self->wait_quietly();
              sycl::free(unused, self->queue_);
            }};
  }

  /// SYCL frees at once, so released scratch is kept until the work that used it is done. Later
  /// work is ordered after that, and so may have it meanwhile.
  std::shared_ptr<void> allocate_scratch(index bytes) override {
    std::vector<retired> reusable = take_retired(
        1, [&](const retired& block) { return block.bytes >= bytes && block.bytes / 2 <= bytes; });
    if (reusable.empty()) reusable.push_back({device_memory(bytes), bytes, {}});
    return {reusable[0].memory,
            [self = shared_from_this(), size = reusable[0].bytes](void* unused) {
              const std::scoped_lock lock(self->mutex_);
              self->retired_.push_back({unused, size, self->last_});
            }};
  }

  void copy(void* to, const void* from, index bytes, transfer /*way*/) override {
    submit("copy memory", [&](sycl::handler& command) {
      command.memcpy(to, from, static_cast<std::size_t>(bytes));
    });
  }

  void synchronize() override {
    checked("finish the queue's work", [&] { queue_.wait_and_throw(); });
    free_finished();
  }

  void check_address(const void* address, const char* argument) const override {
    const sycl::context context = queue_.get_context();
    const sycl::device own = queue_.get_device();
    const sycl::usm::alloc kind = sycl::get_pointer_type(address, context);
    if (kind == sycl::usm::alloc::unknown && !own.has(sycl::aspect::usm_system_allocations))
      refuse_host_memory(argument, *this);
    if (kind == sycl::usm::alloc::device && sycl::get_pointer_device(address, context) != own)
      refuse(argument, " is on another SYCL device, but the queue runs on ", name());
  }

  reach_flags* broken_reaches() const override { return broken_reaches_.get(); }

 private:
  struct retired {
    void* memory;
    index bytes;
    sycl::event last_use;
  };

  void* device_memory(index bytes) {
    check_fits_memory(bytes, *this);
    free_finished();
    // AdaptiveCpp's CPU device takes only whole multiples of the alignment.
    const auto size = static_cast<std::size_t>(round_up(bytes, allocation_alignment));
    void* memory = checked("allocate memory", [&] {
      return sycl::aligned_alloc_device(allocation_alignment, size, queue_);
    });
    if (memory == nullptr) {
      fail(error_kind::out_of_memory, "SYCL could not allocate ", bytes, " bytes on ", name(),
           "; use a smaller shape");
    }
    return memory;
  }

  template <class Wanted>
  std::vector<retired> take_retired(std::size_t most, const Wanted& wanted) {
    const std::scoped_lock lock(mutex_);
    std::vector<retired> taken;
    std::erase_if(retired_, [&](const retired& block) {
      const bool takes = taken.size() < most && wanted(block);
      if (takes) taken.push_back(block);
      return takes;
    });
    return taken;
  }

  void free_finished() {
    checked("release scratch", [&] {
      const auto finished = [](const retired& block) {
        return block.last_use.get_info<sycl::info::event::command_execution_status>() ==
               sycl::info::event_command_status::complete;
      };
      for (const retired& block : take_retired(SIZE_MAX, finished))
        sycl::free(block.memory, queue_);
    });
  }

  /// For deleters, which may not throw. The caller's own commands may be using the memory too.
  void wait_quietly() noexcept {
    try {
      queue_.wait();
    } catch (const sycl::exception&) {  // NOLINT(bugprone-empty-catch): `synchronize` reports it.
    }
  }

  sycl::queue queue_;
  device_limits limits_;
  std::unique_ptr<reach_flags> broken_reaches_;
  mutable std::mutex mutex_;
  sycl::event last_;
  std::vector<retired> retired_;
};

inline queue_device& as_sycl(device& on) {
  if (on.kind() != backend::sycl) refuse("a queue on ", on.name(), " is not a SYCL queue");
  return static_cast<queue_device&>(on);
}

}  // namespace bkma::detail::sycl_backend
