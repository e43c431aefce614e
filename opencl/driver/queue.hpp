// A command queue is a CUDA stream. A command goes into it at once, from the caller's thread,
// unless it depends on a user event: then it is held here until that is set. Nothing in a stream
// ever waits for the host, so no CUDA call can deadlock on the program.
#pragma once

#include "event.hpp"

#include <list>

namespace bkma::opencl {

struct command {
  cl_command_type type;
  /// Puts the work in the stream. It is kept until the work is done, with all that it owns.
  std::function<void(CUstream)> work;
  bool prints = false;
};

class queue : public object<queue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  queue(std::shared_ptr<context> within, device& member, cl_command_queue_properties given);
  ~queue();

  /// Only the event of an `observed` command can be put in a wait list, or has times.
  std::shared_ptr<event> enqueue(command given, event_list waits, bool observed);

  /// Whether any command left the held ones.
  bool submit_ready_commands();

  /// Completes the commands that the card has finished, and says whether others are in flight.
  bool poll();
  /// Until one of this queue's events is over.
  void wait_for(const event& awaited);
  /// Until the card has finished what it was given. False if it failed.
  bool drain();
  /// The same, for held commands too.
  bool finish();

  const std::shared_ptr<context> owner;
  device& on;
  const cl_command_queue_properties properties;

 private:
  struct entry {
    command what;
    std::shared_ptr<event> progress;
    event_list waits;
    bool observed;
  };

  bool in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool follows_earlier(const entry& each) const;
  void submit(entry& ready);
  void set_times(event& done);
  bool retire(std::uint64_t through, CUresult outcome);

  CUstream stream_ = nullptr;
  std::mutex mutex_;
  std::list<entry> held_;
  std::size_t held_barriers_ = 0;
  std::list<entry> in_flight_;
  std::uint64_t submitted_ = 0;
  cl_ulong last_end_ = 0;
};

}  // namespace bkma::opencl
