#include "watcher.hpp"

#include "queue.hpp"

#include <condition_variable>
#include <cstdlib>
#include <set>
#include <thread>
#include <utility>

namespace bkma::opencl {
namespace {

/// A host function in the stream would spare the polling, but it stalls the work behind it, may
/// call no CUDA, and never runs after a fault.
constexpr std::chrono::microseconds pause_between_polls{50};

std::atomic<bool> exiting = false;

class watcher {
 public:
  watcher() {
    // This runs before CUDA's own handler, after which every command would seem to have failed.
    std::atexit([] { exiting = true; });
    std::thread([this] { run(); }).detach();
  }

  void add(std::shared_ptr<queue> busy) {
    const std::scoped_lock lock(mutex_);
    queues_.insert(std::move(busy));
    wanted_.notify_one();
  }

  void add(std::function<void()> call) {
    const std::scoped_lock lock(mutex_);
    calls_.push_back(std::move(call));
    wanted_.notify_one();
  }

 private:
  auto take_work() {
    std::unique_lock lock(mutex_);
    if (!queues_.empty() && calls_.empty()) wanted_.wait_for(lock, pause_between_polls);
    wanted_.wait(lock, [this] { return !queues_.empty() || !calls_.empty(); });
    return std::pair(std::exchange(calls_, {}), std::exchange(queues_, {}));
  }

  void run() {
    while (true) {
      const auto [calls, queues] = take_work();
      if (exiting) return;
      for (const auto& call : calls) call();
      for (const auto& each : queues) {
        if (each->poll()) add(each);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::set<std::shared_ptr<queue>> queues_;
  std::vector<std::function<void()>> calls_;
};

watcher& the_watcher() {
  static auto* const only = new watcher;
  return *only;
}

}  // namespace

void watch(std::shared_ptr<queue> busy) { the_watcher().add(std::move(busy)); }

void call_back(std::function<void()> call) { the_watcher().add(std::move(call)); }

}  // namespace bkma::opencl
