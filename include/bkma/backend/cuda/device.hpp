#pragma once

#include <bkma/backend/cuda/runtime.hpp>
#include <bkma/backend/device.hpp>

#include <optional>

namespace bkma::detail::cuda {

class stream_device : public device, public std::enable_shared_from_this<stream_device> {
 public:
  /// Makes a stream of its own unless it is given the caller's.
  stream_device(int ordinal, std::optional<cudaStream_t> callers_stream) : ordinal_(ordinal) {
    check_device_exists(ordinal);
    const device_scope scope(ordinal);
    read_properties();
    if (callers_stream) {
      stream_ = *callers_stream;
    } else {
      // A blocking stream: work on the default stream, such as cudaMemcpy, stays ordered with ours.
      check(cudaStreamCreate(&stream_), "create a stream");
      own_stream_ = {stream_, cudaStreamDestroy};
    }
    void* flag = nullptr;
    check(cudaHostAlloc(&flag, sizeof(unsigned), cudaHostAllocMapped), "allocate host memory");
    broken_reach_ = {static_cast<unsigned*>(flag), cudaFreeHost};
    *broken_reach_ = 0;
  }

  int ordinal() const { return ordinal_; }
  cudaStream_t stream() const { return stream_; }

  backend kind() const override { return backend::cuda; }
  std::string name() const override { return name_; }
  const device_limits& limits() const override { return limits_; }

  std::shared_ptr<void> allocate(index bytes) override {
    check_fits_memory(bytes, *this);
    const device_scope scope(ordinal_);
    void* memory = nullptr;
    check(cudaMalloc(&memory, static_cast<std::size_t>(bytes)),
          concat("allocate ", bytes, " bytes").c_str());
    return {memory, cudaFree};
  }

  std::shared_ptr<void> allocate_scratch(index bytes) override {
    if (!has_pools_) return allocate(bytes);
    check_fits_memory(bytes, *this);
    const device_scope scope(ordinal_);
    void* memory = nullptr;
    check(cudaMallocAsync(&memory, static_cast<std::size_t>(bytes), stream_),
          concat("allocate ", bytes, " bytes of scratch").c_str());
    return {memory, [self = shared_from_this()](void* unused) {
              const device_scope owner(self->ordinal_);
              cudaFreeAsync(unused, self->stream_);
            }};
  }

  void copy(void* to, const void* from, index bytes) override {
    const device_scope scope(ordinal_);
    check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream_),
          "copy memory");
  }

  void synchronize() override {
    const device_scope scope(ordinal_);
    check(cudaStreamSynchronize(stream_), "finish the queue's work");
  }

  void check_address(const void* address, const std::string& argument) const override {
    const device_scope scope(ordinal_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "look up an address");
    if (attributes.type == cudaMemoryTypeUnregistered) {
      refuse(argument, " is host memory, but the queue runs on ", name_,
             "; copy it into a bkma::array, or use a CPU queue");
    }
    if (attributes.type == cudaMemoryTypeDevice && attributes.device != ordinal_) {
      refuse(argument, " is on CUDA device ", attributes.device, ", but the queue runs on device ",
             ordinal_);
    }
  }

  unsigned* broken_reach_flag() override { return broken_reach_.get(); }

 private:
  void read_properties() {
    cudaDeviceProp card{};
    check(cudaGetDeviceProperties(&card, ordinal_), "read the device's properties");
    name_ = card.name;
    has_pools_ = card.memoryPoolsSupported != 0;
    limits_ = {.gpu = true,
               .units = card.multiProcessorCount,
               .memory_bytes = static_cast<index>(card.totalGlobalMem),
               .cache_bytes = card.l2CacheSize,
               .subgroup_size = card.warpSize,
               .threads_per_group = card.maxThreadsPerBlock,
               .threads_per_unit = card.maxThreadsPerMultiProcessor,
               .groups_per_unit = card.maxBlocksPerMultiProcessor,
               .groups_per_launch = card.maxGridSize[0],
               .registers_per_unit = card.regsPerMultiprocessor,
               .on_chip_bytes_per_group = static_cast<index>(card.sharedMemPerBlockOptin),
               .on_chip_bytes_per_unit = static_cast<index>(card.sharedMemPerMultiprocessor),
               .on_chip_bytes_reserved = static_cast<index>(card.reservedSharedMemPerBlock)};
  }

  int ordinal_;
  std::string name_;
  device_limits limits_;
  bool has_pools_ = false;
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<void> own_stream_;
  std::shared_ptr<unsigned> broken_reach_;
};

}  // namespace bkma::detail::cuda
