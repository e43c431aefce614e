// A card and one of its streams. `Runtime` is CUDA's or HIP's.
#pragma once

#include <bkma/backend/reach_flags.hpp>

#include <algorithm>
#include <optional>

namespace bkma::detail::cuda {

struct card_facts {
  std::string name;
  bool has_pools;
  device_limits limits;
};

struct address_owner {
  /// Plain host memory, which the runtime has not heard of.
  bool unregistered;
  /// Empty for memory that every card can reach.
  std::optional<int> ordinal;
};

template <class Runtime>
__attribute__((noinline)) void check(decltype(Runtime::success) status, const char* doing) {
  if (status == Runtime::success) return;
  // The exception reports it; left in place it would be blamed on the caller's next call.
  static_cast<void>(Runtime::clear_error());
  fail(status == Runtime::out_of_memory ? error_kind::out_of_memory : error_kind::device,
       Runtime::title, " could not ", doing, ": ", Runtime::describe(status));
}

/// Makes a device current, and puts the caller's back.
template <class Runtime>
class device_scope {
 public:
  explicit device_scope(int ordinal) noexcept {
    int current = ordinal;
    static_cast<void>(Runtime::get_device(&current));
    if (current != ordinal) visit_.emplace(current, ordinal);
  }

 private:
  std::optional<typename Runtime::visit> visit_;
};

template <class Runtime>
class stream_device : public device, public std::enable_shared_from_this<stream_device<Runtime>> {
  using scope = device_scope<Runtime>;

 public:
  using stream_type = typename Runtime::stream;

  /// Makes a stream of its own unless it is given the caller's.
  BKMA_DETAIL_RARE stream_device(int ordinal, std::optional<stream_type> callers_stream)
      : ordinal_(existing(ordinal)), card_(Runtime::facts_of(ordinal)) {
    const scope current(ordinal);
    check_entered();
    if (callers_stream) {
      stream_ = *callers_stream;
    } else {
      // A blocking stream: work on the default stream, such as cudaMemcpy, stays ordered with ours.
      check<Runtime>(Runtime::create_stream(&stream_), "create a stream");
      own_stream_ = {stream_, on_own_card(Runtime::destroy_stream)};
    }
    void* words = nullptr;
    check<Runtime>(Runtime::allocate_host(&words, reach_flags::bytes), "allocate host memory");
    std::fill_n(static_cast<unsigned*>(words), reach_flags::count, 0U);
    broken_reaches_ = std::make_shared<reach_flags>(
        std::shared_ptr<void>(words, on_own_card(Runtime::release_host)));
    if (!card_.has_pools) return;
    typename Runtime::pool made = nullptr;
    check<Runtime>(Runtime::create_pool(&made, ordinal, kept_scratch_bytes),
                   "create a memory pool");
    pool_ = {made, on_own_card(Runtime::destroy_pool)};
  }

  /// Shares all but the stream, and asks nothing of the driver.
  stream_device(const stream_device& other, stream_type callers_stream)
      : ordinal_(other.ordinal_),
        card_(other.card_),
        stream_(callers_stream),
        broken_reaches_(other.broken_reaches_),
        pool_(other.pool_) {}

  int ordinal() const { return ordinal_; }
  stream_type stream() const { return stream_; }

  backend kind() const override { return Runtime::kind; }
  std::string name() const override { return card_.name; }
  const device_limits& limits() const override { return card_.limits; }

  BKMA_DETAIL_RARE std::shared_ptr<void> allocate(index bytes) override {
    check_fits_memory(bytes, *this);
    const scope current(ordinal_);
    void* memory = nullptr;
    check<Runtime>(Runtime::allocate(&memory, static_cast<std::size_t>(bytes)),
                   concat("allocate ", bytes, " bytes").c_str());
    return {memory, on_own_card(Runtime::release)};
  }

  std::shared_ptr<void> allocate_scratch(index bytes) override {
    if (!card_.has_pools) return allocate(bytes);
    check_fits_memory(bytes, *this);
    const scope current(ordinal_);
    void* memory = nullptr;
    check<Runtime>(
        Runtime::allocate_in_order(&memory, static_cast<std::size_t>(bytes), pool_.get(), stream_),
        concat("allocate ", bytes, " bytes of scratch").c_str());
    return {memory, [self = this->shared_from_this()](void* unused) {
              const scope owner(self->ordinal_);
              static_cast<void>(Runtime::release_in_order(unused, self->stream_));
            }};
  }

  void copy(void* to, const void* from, index bytes, transfer /*way*/) override {
    const scope current(ordinal_);
    check<Runtime>(Runtime::copy(to, from, static_cast<std::size_t>(bytes), stream_),
                   "copy memory");
  }

  void synchronize() override {
    const scope current(ordinal_);
    check<Runtime>(Runtime::synchronize(stream_), "finish the queue's work");
  }

  void check_address(const void* address, const char* argument) const override {
    const scope current(ordinal_);
    const address_owner owner = Runtime::owner_of(address);
    if (owner.unregistered) refuse_host_memory(argument, *this);
    if (owner.ordinal && *owner.ordinal != ordinal_) {
      refuse(argument, " is on ", Runtime::title, " device ", *owner.ordinal,
             ", but the queue runs on device ", ordinal_);
    }
  }

  reach_flags* broken_reaches() const override { return broken_reaches_.get(); }

 private:
  /// The driver's own pool gives its memory back at every wait, and getting it again takes longer
  /// than most kernels.
  static constexpr std::uint64_t kept_scratch_bytes = std::uint64_t{64} << 20U;

  static int existing(int ordinal) {
    int count = 0;
    if (const auto status = Runtime::count_devices(&count); status != Runtime::success) {
      static_cast<void>(Runtime::clear_error());
      fail(error_kind::device, "no ", Runtime::title, " device is available (",
           Runtime::describe(status), "); ", Runtime::how_to_find_devices, ", or use the CPU");
    }
    check_device_number(Runtime::title, ordinal, count);
    return ordinal;
  }

  void check_entered() const {
    int current = -1;
    check<Runtime>(Runtime::get_device(&current), "find the current device");
    if (current != ordinal_) {
      fail(error_kind::device, Runtime::title, " device ", ordinal_,
           " cannot be opened; its memory may be full, or another process may have it to itself");
    }
  }

  /// Even a call that only releases something makes a context on the card that is current.
  template <class Handle, class Status>
  struct deleter {
    void operator()(Handle unused) const {
      const scope current(ordinal);
      static_cast<void>(release(unused));
    }

    int ordinal;
    Status (*release)(Handle);
  };

  template <class Handle, class Status>
  deleter<Handle, Status> on_own_card(Status (*release)(Handle)) const {
    return {ordinal_, release};
  }

  int ordinal_;
  card_facts card_;
  stream_type stream_ = nullptr;
  std::shared_ptr<void> own_stream_;
  std::shared_ptr<reach_flags> broken_reaches_;
  std::shared_ptr<std::remove_pointer_t<typename Runtime::pool>> pool_;
};

template <class Runtime>
const stream_device<Runtime>& stream_device_of(const device& on) {
  if (on.kind() != Runtime::kind)
    refuse("a queue on ", on.name(), " has no ", Runtime::title, " stream");
  return static_cast<const stream_device<Runtime>&>(on);
}

}  // namespace bkma::detail::cuda
