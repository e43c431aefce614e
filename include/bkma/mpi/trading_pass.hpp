// Runs the programs of split lines, with their messages. Several batches are in flight, and the
// oldest that can go on does so. The oldest batch of any rank is in flight on all that have not
// finished it, so no rank waits for ever.
#pragma once

#include <bkma/mpi/process_grid.hpp>
#include <bkma/mpi/transport.hpp>
#include <bkma/split/split_call.hpp>

#include <thread>

namespace bkma::detail {

class batch_trader {
 public:
  /// Unless `on_host` is empty, it has a copy of each buffer that messages pass through.
  batch_trader(const split_programs& programs, device& on, MPI_Comm line_ranks,
               std::vector<std::vector<std::byte>>& on_host)
      : programs_(programs),
        on_(on),
        line_ranks_(line_ranks),
        on_host_(on_host),
        slots_(static_cast<std::size_t>(programs.buffers.slots())) {}

  /// Returns the bytes that it has sent.
  index run() {
    const index count = programs_.batches.count();
    // Earlier work may still read the buffers that messages are about to fill.
    on_.synchronize();
    for (index started = 0; oldest_ < count;) {
      if (oldest_ < started && is_done(oldest_)) {
        ++oldest_;
        continue;
      }
      // A few batches always run ahead, so that their messages travel while others are computed.
      // More start only when all must wait, as they push each other out of the cache.
      const bool has_slot = started < lesser(count, oldest_ + programs_.buffers.slots());
      index next = has_slot && started - oldest_ < tuning::split::least_slots ? started : oldest_;
      while (next < started && !advance(next)) ++next;
      if (next < started) continue;
      if (has_slot) {
        start(started);
        advance(started++);
      } else {
        std::this_thread::yield();
      }
    }
    if (failure_) std::rethrow_exception(failure_);
    return bytes_sent_;
  }

 private:
  struct batch_in_flight {
    std::size_t next_stage = 0;
    /// For each stage.
    std::vector<std::vector<MPI_Request>> receives;
    std::vector<MPI_Request> sends;
  };

  batch_in_flight& slot_of(index number) {
    return slots_[static_cast<std::size_t>(number) % slots_.size()];
  }

  static bool are_complete(std::vector<MPI_Request>& requests) {
    int complete = 1;
    if (!requests.empty()) {
      check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &complete,
                            MPI_STATUSES_IGNORE));
    }
    if (complete != 0) requests.clear();
    return complete != 0;
  }

  static std::byte* in_device(const batch_message& message, const batch_place& place) {
    return message.buffer->data() + message.buffer->displacement(place);
  }

  std::byte* seen_by_mpi(const batch_message& message, const batch_place& place) const {
    if (on_host_.empty()) return in_device(message, place);
    std::vector<std::byte>& copy = on_host_[message.buffer->number];
    copy.resize(static_cast<std::size_t>(message.buffer->bytes));
    return copy.data() + message.buffer->displacement(place);
  }

  /// Messages between two ranks keep their order, so the slot is all the tag that they need.
  template <class Post>
  void post(const batch_message& message, const batch_place& place,
            std::vector<MPI_Request>& requests, const Post& post_part) const {
    for (index done = 0; done < message.bytes; done += largest_message_bytes) {
      check_mpi(post_part(seen_by_mpi(message, place) + done,
                          static_cast<int>(lesser(message.bytes - done, largest_message_bytes)),
                          MPI_BYTE, message.peer, static_cast<int>(place.slot), line_ranks_,
                          &requests.emplace_back()));
    }
  }

  void start(index number) {
    const std::vector<batch_stage>& stages = programs_.stages_of(number);
    batch_in_flight& batch = slot_of(number);
    batch.next_stage = 0;
    batch.receives.resize(stages.size());
    for (std::size_t k = 0; k < stages.size(); ++k) {
      for (const batch_message& each : stages[k].receives)
        post(each, programs_.place_of(number), batch.receives[k], MPI_Irecv);
    }
  }

  /// Runs the batch's next stage, if it has one whose messages have come.
  bool advance(index number) {
    const std::vector<batch_stage>& stages = programs_.stages_of(number);
    batch_in_flight& batch = slot_of(number);
    if (batch.next_stage == stages.size() ||
        (stages[batch.next_stage].borrows && !has_run(number - tuning::split::least_slots)) ||
        !are_complete(batch.receives[batch.next_stage]))
      return false;
    const batch_stage& stage = stages[batch.next_stage++];
    const batch_place place = programs_.place_of(number);
    for (const batch_message& each : stage.receives) {
      if (!on_host_.empty())
        on_.copy(in_device(each, place), seen_by_mpi(each, place), each.bytes, transfer::to_device);
    }
    for (const batch_call& call : stage.calls) run_or_note(call, place);
    for (const batch_message& each : stage.sends) {
      if (!on_host_.empty())
        on_.copy(seen_by_mpi(each, place), in_device(each, place), each.bytes, transfer::to_host);
    }
    // MPI knows nothing of the queue, both when it sends and when the slot is used again.
    if (!stage.sends.empty() || batch.next_stage == stages.size()) on_.synchronize();
    for (const batch_message& each : stage.sends) {
      post(each, place, batch.sends, MPI_Isend);
      bytes_sent_ += each.bytes;
    }
    return true;
  }

  /// The other ranks still need this one's messages.
  void run_or_note(const batch_call& call, const batch_place& place) {
    try {
      call.run(on_, place);
    } catch (const error& thrown) {
      if (thrown.kind() != error_kind::broken_reach) throw;
      failure_ = std::current_exception();
    }
  }

  /// For a batch that has started. Its last messages may still be on their way.
  bool has_run(index number) {
    return number < oldest_ || slot_of(number).next_stage == programs_.stages_of(number).size();
  }

  bool is_done(index number) { return has_run(number) && are_complete(slot_of(number).sends); }

  const split_programs& programs_;
  device& on_;
  MPI_Comm line_ranks_;
  std::vector<std::vector<std::byte>>& on_host_;
  std::vector<batch_in_flight> slots_;
  /// The first batch that is not done.
  index oldest_ = 0;
  index bytes_sent_ = 0;
  std::exception_ptr failure_;
};

class trading_pass : public split_pass {
 public:
  trading_pass(const split_programs& programs, mpi::process_grid grid, int axis, bool direct)
      : split_pass(programs),
        grid_(std::move(grid)),
        axis_(axis),
        on_host_(direct ? 0 : programs.buffers.all().size()) {}

 private:
  void run_batches(const split_programs& programs, device& on) const override {
    grid_state& state = grid_.detail_state();
    state.bytes_sent += batch_trader(programs, on, state.of_lines[axis_]->get(), on_host_).run();
  }

  mpi::process_grid grid_;
  int axis_;
  mutable std::vector<std::vector<std::byte>> on_host_;
};

}  // namespace bkma::detail
