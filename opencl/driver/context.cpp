#include "context.hpp"

#include "queue.hpp"

namespace bkma::opencl {

void context::add(const std::shared_ptr<queue>& made) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(queues_, [](const auto& each) { return each.expired(); });
  queues_.push_back(made);
}

std::vector<std::shared_ptr<queue>> context::queues() {
  std::vector<std::shared_ptr<queue>> alive;
  const std::scoped_lock lock(mutex_);
  for (const auto& each : queues_) {
    if (auto found = each.lock()) alive.push_back(std::move(found));
  }
  return alive;
}

void context::submit_ready_commands() {
  // One queue's commands may free another's.
  for (bool moved = true; moved;) {
    moved = false;
    for (const auto& each : queues()) moved |= each->submit_ready_commands();
  }
}

}  // namespace bkma::opencl
