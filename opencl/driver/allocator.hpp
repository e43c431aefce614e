#pragma once

#include "device.hpp"

#include <deque>

namespace bkma::opencl {

/// Device memory for one context. CUDA waits for the whole card when it frees, and libraries make
/// a temporary buffer in every call, so some freed blocks are kept. One is reused only for the same
/// size, which lets compute-sanitizer see every overrun.
class allocator {
 public:
  /// `shared` memory migrates between cards as they touch it.
  allocator(const device& on, bool shared) : on_(on), shared_(shared) {}
  allocator(const allocator&) = delete;
  allocator& operator=(const allocator&) = delete;
  ~allocator() { trim(0, 0); }

  /// 0 if there is no room.
  CUdeviceptr allocate(std::size_t bytes);
  /// No command may still use it.
  void free(CUdeviceptr address, std::size_t bytes);

 private:
  struct block {
    CUdeviceptr address;
    std::size_t bytes;
  };

  void trim(std::size_t most_blocks, std::size_t most_bytes);

  const device& on_;
  const bool shared_;
  std::mutex mutex_;
  std::deque<block> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace bkma::opencl
