#include "queue.hpp"

#include "watcher.hpp"

namespace bkma::opencl {
namespace {

/// A command that nobody observes gets no CUDA event, which would cost as much as its launch. But
/// one in this many does, so that a program that never waits still gets its memory back.
constexpr std::uint64_t checkpoint_interval = 128;

bool any_held(const event_list& waits) {
  return std::ranges::any_of(waits, [](const auto& each) { return each->held(); });
}

bool any_failed(const event_list& waits) {
  return std::ranges::any_of(waits, [](const auto& each) { return each->status() < 0; });
}

}  // namespace

queue::queue(std::shared_ptr<context> within, device& member, cl_command_queue_properties given)
    : owner(std::move(within)), on(member), properties(given) {
  const device::scope current(on);
  check(cuda().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
}

queue::~queue() {
  const device::scope current(on);
  cuda().cuStreamDestroy(stream_);
}

bool queue::follows_earlier(const entry& each) const {
  const cl_command_type type = each.what.type;
  return in_order() ||
         (each.waits.empty() && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER));
}

std::shared_ptr<event> queue::enqueue(command given, event_list waits, bool observed) {
  auto progress = std::make_shared<event>(owner, shared_from_this(), given.type);
  if (observed) progress->times.queued = host_nanoseconds();
  const bool prints = given.prints;
  std::list<entry> added;
  entry& next =
      added.emplace_back(std::move(given), progress, std::move(waits), observed || prints);
  {
    const std::scoped_lock lock(mutex_);
    if (any_held(next.waits) || held_barriers_ > 0 || (!held_.empty() && follows_earlier(next))) {
      held_barriers_ += progress->type == CL_COMMAND_BARRIER;
      held_.splice(held_.end(), added);
      return progress;
    }
    submit(next);
    if (progress->over()) return progress;
    in_flight_.splice(in_flight_.end(), added);
  }
  if (prints) watch(shared_from_this());
  if (progress->sequence % checkpoint_interval == 0) poll();
  return progress;
}

void queue::submit(entry& ready) {
  event& progress = *ready.progress;
  if (any_failed(ready.waits)) {
    progress.set_status(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    return;
  }
  const bool timed = ready.observed && (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  const device::scope current(on);
  for (const auto& earlier : ready.waits) {
    if (!earlier->over() && earlier->on.get() != this)
      check(cuda().cuStreamWaitEvent(stream_, earlier->ended.get(), 0));
  }
  if (timed) {
    progress.times.submitted = host_nanoseconds();
    progress.started = on.record_event(stream_, true);
  }
  if (ready.what.work) ready.what.work(stream_);
  progress.sequence = ++submitted_;
  if (ready.observed || submitted_ % checkpoint_interval == 0)
    progress.ended = on.record_event(stream_, timed);
  progress.set_status(CL_SUBMITTED);
}

bool queue::submit_ready_commands() {
  bool moved = false;
  // Destroying a command can free memory, which waits for the card, so that follows the lock.
  std::list<entry> failed;
  {
    const std::scoped_lock lock(mutex_);
    for (auto each = held_.begin(); each != held_.end();) {
      const bool barrier = each->what.type == CL_COMMAND_BARRIER;
      if (any_held(each->waits) || (each != held_.begin() && follows_earlier(*each))) {
        if (barrier || in_order()) break;
        ++each;
        continue;
      }
      if (const cl_int problem = status_of([&] { submit(*each); }))
        each->progress->set_status(problem);
      held_barriers_ -= barrier;
      moved = true;
      std::list<entry>& next = each->progress->over() ? failed : in_flight_;
      next.splice(next.end(), held_, each++);
    }
  }
  if (moved) watch(shared_from_this());
  return moved;
}

void queue::set_times(event& done) {
  done.times.started = std::max({on.time_of(done.started.get()), done.times.submitted, last_end_});
  last_end_ = done.times.started + nanoseconds_between(done.started.get(), done.ended.get());
  done.times.ended = last_end_;
}

/// A fault is CUDA's last word on the context, so it fails all that is in flight.
bool queue::retire(std::uint64_t through, CUresult outcome) {
  const bool succeeded = outcome == CUDA_SUCCESS;
  std::list<entry> retired;
  {
    const std::scoped_lock lock(mutex_);
    const device::scope current(on);
    while (!in_flight_.empty() &&
           (!succeeded || in_flight_.front().progress->sequence <= through)) {
      const entry& done = in_flight_.front();
      done.progress->set_status(status_of([&] {
        check(outcome);
        // CUDA writes out what kernels printed when the host waits, and not when it only asks.
        if (done.what.prints) check(cuda().cuEventSynchronize(done.progress->ended.get()));
        if (done.progress->started) set_times(*done.progress);
      }));
      retired.splice(retired.end(), in_flight_, in_flight_.begin());
    }
  }
  const char* reason = nullptr;
  if (!succeeded && owner->report && cuda().cuGetErrorString(outcome, &reason) == CUDA_SUCCESS)
    owner->report(reason);
  return succeeded;
}

bool queue::poll() {
  std::uint64_t through = 0;
  CUresult outcome = CUDA_SUCCESS;
  {
    const std::scoped_lock lock(mutex_);
    const device::scope current(on);
    for (const entry& each : in_flight_) {
      const event& progress = *each.progress;
      if (!progress.ended && &each != &in_flight_.back()) continue;
      outcome = progress.ended ? cuda().cuEventQuery(progress.ended.get())
                               : cuda().cuStreamQuery(stream_);
      if (outcome != CUDA_SUCCESS) break;
      through = progress.sequence;
    }
  }
  const bool busy = outcome == CUDA_ERROR_NOT_READY;
  retire(through, busy ? CUDA_SUCCESS : outcome);
  return busy;
}

void queue::wait_for(const event& awaited) {
  awaited.wait_while_held();
  if (awaited.over()) return;
  retire(awaited.sequence, [&] {
    const device::scope current(on);
    return awaited.ended ? cuda().cuEventSynchronize(awaited.ended.get())
                         : cuda().cuStreamSynchronize(stream_);
  }());
}

bool queue::drain() {
  std::unique_lock lock(mutex_);
  const std::uint64_t through = submitted_;
  lock.unlock();
  return retire(through, [&] {
    const device::scope current(on);
    return cuda().cuStreamSynchronize(stream_);
  }());
}

bool queue::finish() {
  event_list awaited;
  {
    const std::scoped_lock lock(mutex_);
    for (const entry& each : held_) awaited.push_back(each.progress);
  }
  for (const auto& each : awaited) each->wait_while_held();
  return drain();
}

}  // namespace bkma::opencl
