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

 private:
  std::set<std::shared_ptr<queue>> take_queues() {
    std::unique_lock lock(mutex_);
    wanted_.wait(lock, [this] { return !queues_.empty(); });
    return std::exchange(queues_, {});
  }

  void run() {
    while (true) {
      for (const auto& each : take_queues()) {
        if (exiting) return;
        if (each->poll()) add(each);
      }
      std::this_thread::sleep_for(pause_between_polls);
    }
  }

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::set<std::shared_ptr<queue>> queues_;
};

}  // namespace

void watch(std::shared_ptr<queue> busy) {
  static auto* const only = new watcher;
  only->add(std::move(busy));
}

}  // namespace bkma::opencl
