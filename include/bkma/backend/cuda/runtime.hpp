// The CUDA runtime's error codes as exceptions, and its current device as a scope.
#pragma once

#include <bkma/core/error.hpp>

#include <cuda_runtime_api.h>

namespace bkma::detail::cuda {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // The exception reports it; left in place it would be blamed on the caller's next CUDA call.
  cudaGetLastError();
  fail(status == cudaErrorMemoryAllocation ? error_kind::out_of_memory : error_kind::device,
       "CUDA could not ", doing, ": ", cudaGetErrorString(status));
}

/// Makes a device current, and puts the caller's back.
class device_scope {
 public:
  explicit device_scope(int ordinal) noexcept : ordinal_(ordinal), previous_(ordinal) {
    cudaGetDevice(&previous_);
    if (previous_ != ordinal_) cudaSetDevice(ordinal_);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (previous_ != ordinal_) cudaSetDevice(previous_);
  }

 private:
  int ordinal_;
  int previous_;
};

inline bool any_device() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) cudaGetLastError();
  return count > 0;
}

inline void check_device_exists(int ordinal) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    cudaGetLastError();
    fail(error_kind::device, "no CUDA device is available (", cudaGetErrorString(status),
         "); check that nvidia-smi lists one and CUDA_VISIBLE_DEVICES shows it, or use the CPU");
  }
  if (ordinal < 0 || ordinal >= count) {
    fail(error_kind::device, "CUDA device ", ordinal, " does not exist: this machine has ", count,
         ", numbered from 0");
  }
}

}  // namespace bkma::detail::cuda
