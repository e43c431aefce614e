// The driver's one thread. A program with no callbacks, user events or `printf` never starts it.
#pragma once

#include <functional>
#include <memory>

namespace bkma::opencl {

class queue;

/// Polls the queue until it is idle, so that its commands complete with no further call.
void watch(std::shared_ptr<queue> busy);

/// Runs the program's callbacks, in order. On the program's own thread one might need a lock that
/// is held around the OpenCL call that noticed the event.
void call_back(std::function<void()> call);

}  // namespace bkma::opencl
