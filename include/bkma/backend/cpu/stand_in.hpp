// GCC's OpenMP keeps a pool of workers for each thread that starts parallel regions. A fork copies
// the calling thread but not its workers, so that thread's next region waits for them for ever,
// whichever library made the pool. A new thread gets a new pool, and so can stand in for it.
#pragma once

#include <bkma/backend/cpu/interruption.hpp>
#include <bkma/backend/cpu/system_file.hpp>
#include <bkma/core/error.hpp>

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace bkma::detail::cpu {

/// Whether this thread is the one that its process was forked with, and no exec has followed.
BKMA_DETAIL_RARE bool thread_came_through_fork() {
  if (syscall(SYS_gettid) != getpid()) return false;
  const system_file status("/proc/self/stat");
  // The flags are the seventh field after the program's name, which may itself hold anything.
  const char* space = std::strrchr(status.text(), ')');
  for (int field = 0; field < 7 && space != nullptr; ++field) space = std::strchr(space + 1, ' ');
  constexpr unsigned long forked_without_exec = 0x40;
  return space != nullptr && (std::strtoul(space, nullptr, 10) & forked_without_exec) != 0;
}

class stand_in {
 public:
  /// Null if this thread can start parallel regions itself.
  static stand_in* for_this_thread() {
    thread_state& mine = state();
    // A library that is loaded after the fork was not there to be told of it.
    if (!mine.known) mine = {true, thread_came_through_fork(), nullptr};
    // It lasts as long as the process.
    if (mine.forked && mine.helper == nullptr) mine.helper = new stand_in;
    return mine.helper;
  }

  /// Returns once `region` has run on the other thread.
  template <class Region>
  void run(const Region& region, interruption* watched) {
    region_ = &region;
    call_ = [](const void* erased) { (*static_cast<const Region*>(erased))(); };
    sem_post(&given_);
    for (;;) {
      timespec soon{};
      clock_gettime(CLOCK_REALTIME, &soon);
      const long nanoseconds = soon.tv_nsec + 100'000'000;
      soon = {soon.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
      if (sem_timedwait(&done_, &soon) == 0) return;
      if (watched != nullptr) watched->poll();
    }
  }

  /// Runs in the child of each fork, where any earlier stand-in is gone too.
  static void note_fork() { state() = {true, true, nullptr}; }

 private:
  struct thread_state {
    bool known;
    bool forked;
    stand_in* helper;
  };

  stand_in() {
    sem_init(&given_, 0, 0);
    sem_init(&done_, 0, 0);
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, serve, this) != 0)
      fail(error_kind::device, "cannot start a thread; raise ulimit -u, or use the queue cpu:1");
    pthread_detach(thread);
  }

  static thread_state& state() {
    static thread_local thread_state mine{};
    return mine;
  }

  static void* serve(void* erased) {
    for (auto& self = *static_cast<stand_in*>(erased);;) {
      // A signal ends the wait early.
      if (sem_wait(&self.given_) != 0) continue;
      self.call_(self.region_);
      sem_post(&self.done_);
    }
  }

  sem_t given_{};
  sem_t done_{};
  const void* region_ = nullptr;
  void (*call_)(const void*) = nullptr;
};

inline const bool forks_are_noted = pthread_atfork(nullptr, nullptr, stand_in::note_fork) == 0;

}  // namespace bkma::detail::cpu
