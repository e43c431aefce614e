// What a rank does for each batch of split lines: stages of messages and of ordinary plans. Those
// are planned once, for the first batch, and then run at each batch's own addresses.
#pragma once

#include <bkma/pattern/plan.hpp>
#include <bkma/split/block_copy.hpp>

#include <algorithm>
#include <deque>

namespace bkma::detail {

/// A batch in flight has a slot, which gives it buffers of its own.
struct batch_place {
  index number;
  index slot;
  /// From the first batch's lines to this one's.
  index bytes;
};

struct batch_buffer {
  enum class kind : std::uint8_t {
    each_slot,
    each_batch,
    /// There are only a few copies, so a batch waits to use one until an older batch has run.
    lent,
    /// All batches take turns, so nothing in it outlasts a stage.
    shared
  };

  index displacement(const batch_place& place) const { return place.number % copies * pitch; }
  std::byte* data() const { return static_cast<std::byte*>(memory.get()); }

  std::size_t number;
  kind use;
  index copies;
  index pitch;
  index bytes;
  std::shared_ptr<void> memory;
};

/// The program for short batches asks for the same buffers as that for full ones did, and gets the
/// same memory.
class batch_buffers {
 public:
  batch_buffers(device& on, index slots, index batches)
      : on_(on), slots_(slots), batches_(batches) {}

  /// It is not a plan's scratch, as MPI cannot send from a GPU's pools of memory.
  const batch_buffer& next(batch_buffer::kind use, index bytes) {
    using enum batch_buffer::kind;
    if (next_ == all_.size()) {
      const index pitch = use == each_batch ? bytes : round_up(bytes, allocation_alignment);
      const index copies = copies_of(use);
      const index total = capped_product(pitch, copies);
      all_.push_back({next_, use, copies, pitch, total, on_.allocate(total)});
    }
    return all_[next_++];
  }

  void go_back_to(std::size_t number) { next_ = number; }
  const std::deque<batch_buffer>& all() const { return all_; }
  index slots() const { return slots_; }

  /// Null for an address in the lines.
  const batch_buffer* holding(const void* address) const {
    for (const batch_buffer& each : all_) {
      if (within(address_of(address) - address_of(each.data()), each.bytes)) return &each;
    }
    return nullptr;
  }

 private:
  index copies_of(batch_buffer::kind use) const {
    using enum batch_buffer::kind;
    if (use == lent) return lesser(slots_, tuning::split::least_slots);
    return use == each_slot ? slots_ : (use == shared ? 1 : batches_);
  }

  device& on_;
  index slots_;
  index batches_;
  std::deque<batch_buffer> all_;
  std::size_t next_ = 0;
};

/// A planned call whose arguments lie in the batch's lines or in its buffers.
class batch_call {
 public:
  batch_call(std::shared_ptr<planned_call> call, const batch_buffers& buffers)
      : call_(std::move(call)) {
    for (const footprint& each : call_->arguments.footprints())
      homes_.push_back(buffers.holding(each.data));
  }

  void run(device& on, const batch_place& place) const {
    const void* addresses[most_arguments] = {};
    for (std::size_t k = 0; k < homes_.size(); ++k) {
      const footprint& planned = call_->arguments.footprints()[k];
      const index moved = homes_[k] == nullptr ? place.bytes : homes_[k]->displacement(place);
      addresses[k] = static_cast<const std::byte*>(planned.data) + (planned.empty ? 0 : moved);
    }
    call_->run(on, {addresses, homes_.size()});
  }

  index scratch_bytes() const { return call_->summary.scratch_bytes; }

  bool borrows() const {
    return std::ranges::any_of(homes_, [](const batch_buffer* home) {
      return home != nullptr && home->use == batch_buffer::kind::lent;
    });
  }

 private:
  static constexpr std::size_t most_arguments = 8;

  std::shared_ptr<planned_call> call_;
  std::vector<const batch_buffer*> homes_;
};

struct batch_message {
  int peer;
  const batch_buffer* buffer;
  index bytes;
};

/// Once its messages have come, a stage runs its calls and then sends its own.
struct batch_stage {
  std::vector<batch_message> receives;
  std::vector<batch_call> calls;
  std::vector<batch_message> sends;
  /// One of its calls uses a lent buffer.
  bool borrows = false;
};

/// Takes a batch's work in order, and starts a new stage wherever one must wait for a message.
class batch_program {
 public:
  batch_program(queue on, batch_buffers& buffers) : on_(std::move(on)), buffers_(buffers) {}

  template <class V>
  view<V> buffer(const dims& shape, batch_buffer::kind use = batch_buffer::kind::each_slot) {
    const index bytes = checked_size(shape, sizeof(V)) * index{sizeof(V)};
    return {reinterpret_cast<V*>(buffers_.next(use, bytes).data()), shape};
  }

  /// These two take a whole `buffer`.
  template <class V>
  void receive(int from, const view<V>& values) {
    if (stages_.empty() || !stages_.back().calls.empty() || !stages_.back().sends.empty())
      stages_.emplace_back();
    stages_.back().receives.push_back(message(from, {"", values}));
  }

  template <class V>
  void send(int to, const view<V>& values) {
    stages_.back().sends.push_back(message(to, {"", values}));
  }

  /// `reached` are the buffers, or the lines, that the step's operator has pointers to.
  template <class Toolchain, class Lines, class Step>
  void run(const Lines& lines, const Step& step, std::initializer_list<footprint> reached = {}) {
    call_builder call(on_, {lines, !Step::reduces}, {}, false);
    for (const footprint& each : reached) call.declare(each);
    add_trip<Toolchain>(call, trip_stage::work, true, lines, step);
    add(call.finish());
  }

  template <class Toolchain, class T>
  void copy(const view<const T>& from, const view<T>& to) {
    const block_copy<T> op(from, to);
    run<Toolchain>(items(op.items()), for_each_step(op), {{"from", from}, {"to", to}});
  }

  const queue& on() const { return on_; }
  const std::vector<batch_stage>& stages() const { return stages_; }

 private:
  batch_message message(int peer, const footprint& values) const {
    return {peer, buffers_.holding(values.data), values.end};
  }

  void add(std::shared_ptr<planned_call> call) {
    call->start(device_of(on_));
    if (stages_.empty() || !stages_.back().sends.empty()) stages_.emplace_back();
    batch_stage& stage = stages_.back();
    stage.borrows |= stage.calls.emplace_back(std::move(call), buffers_).borrows();
  }

  queue on_;
  batch_buffers& buffers_;
  std::vector<batch_stage> stages_;
};

}  // namespace bkma::detail
