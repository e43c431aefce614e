#include "allocator.hpp"

namespace bkma::opencl {

CUdeviceptr allocator::allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  CUdeviceptr address = 0;
  if (const auto fit = std::ranges::find(spare_, bytes, &block::bytes); fit != spare_.end()) {
    address = fit->address;
    spare_bytes_ -= bytes;
    spare_.erase(fit);
    return address;
  }
  const device::scope current(on_);
  const auto ask = [&] {
    return shared_ ? cuda().cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                   : cuda().cuMemAlloc(&address, bytes);
  };
  CUresult result = ask();
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    trim(0, 0);
    result = ask();
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return 0;
  check(result);
  return address;
}

void allocator::free(CUdeviceptr address, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  spare_.push_front({address, bytes});
  spare_bytes_ += bytes;
  trim(64, on_.memory_bytes / 32);
}

void allocator::trim(std::size_t most_blocks, std::size_t most_bytes) {
  const device::scope current(on_);
  while (spare_.size() > most_blocks || spare_bytes_ > most_bytes) {
    cuda().cuMemFree(spare_.back().address);
    spare_bytes_ -= spare_.back().bytes;
    spare_.pop_back();
  }
}

}  // namespace bkma::opencl
