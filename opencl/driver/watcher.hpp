#pragma once

#include <memory>

namespace bkma::opencl {

class queue;

/// Has a thread poll the queue until it is idle, so that callbacks and `printf` need no further
/// call from the program. A program that uses neither, nor user events, never starts that thread.
void watch(std::shared_ptr<queue> busy);

}  // namespace bkma::opencl
