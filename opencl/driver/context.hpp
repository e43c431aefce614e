#pragma once

#include "allocator.hpp"

#include <functional>

namespace bkma::opencl {

class queue;

class context : public object<context, _cl_context, CL_INVALID_CONTEXT> {
 public:
  /// The devices have been started.
  context(std::vector<device*> members, std::vector<cl_context_properties> given,
          std::function<void(const char*)> on_error)
      : devices(std::move(members)),
        properties(std::move(given)),
        report(std::move(on_error)),
        memory(*devices.front(), devices.size() > 1) {}

  void add(const std::shared_ptr<queue>& made);
  std::vector<std::shared_ptr<queue>> queues();

  /// Submits every held command that no longer waits for the host.
  void submit_ready_commands();

  const std::vector<device*> devices;
  const std::vector<cl_context_properties> properties;
  const std::function<void(const char*)> report;
  allocator memory;

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<queue>> queues_;
};

}  // namespace bkma::opencl
