// The HIP runtime for AMD cards, under the names that the CUDA back end's code calls.
#pragma once

#include <bkma/backend/cuda/device.hpp>

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

namespace bkma::detail::hip {

struct runtime {
  using stream = hipStream_t;
  using pool = hipMemPool_t;
  using kernel_attributes = hipFuncAttributes;

  static constexpr backend kind = backend::hip;
  static constexpr const char* title = "HIP";
  static constexpr const char* how_to_find_devices =
      "check that rocminfo lists one and HIP_VISIBLE_DEVICES shows it";
  static constexpr hipError_t success = hipSuccess;
  static constexpr hipError_t out_of_memory = hipErrorOutOfMemory;

  /// Makes another device current while it lives.
  class visit {
   public:
    visit(int from, int to) : from_(from) { static_cast<void>(set_device(to)); }
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    ~visit() { static_cast<void>(set_device(from_)); }

   private:
    int from_;
  };

  static hipError_t clear_error() { return hipGetLastError(); }
  static const char* describe(hipError_t status) { return hipGetErrorString(status); }
  static hipError_t count_devices(int* count) { return hipGetDeviceCount(count); }
  static hipError_t get_device(int* ordinal) { return hipGetDevice(ordinal); }
  static hipError_t set_device(int ordinal) { return hipSetDevice(ordinal); }
  static hipError_t create_stream(stream* made) { return hipStreamCreate(made); }
  static hipError_t destroy_stream(stream unused) { return hipStreamDestroy(unused); }
  static hipError_t synchronize(stream on) { return hipStreamSynchronize(on); }
  static hipError_t release(void* memory) { return hipFree(memory); }
  static hipError_t release_in_order(void* memory, stream on) { return hipFreeAsync(memory, on); }
  static hipError_t release_host(void* memory) { return hipHostFree(memory); }
  static hipError_t allocate(void** memory, std::size_t bytes) { return hipMalloc(memory, bytes); }

  static hipError_t create_pool(pool* made, int ordinal, std::uint64_t kept_bytes) {
    hipMemPoolProps properties{};
    properties.allocType = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, ordinal};
    const hipError_t status = hipMemPoolCreate(made, &properties);
    if (status != success) return status;
    return hipMemPoolSetAttribute(*made, hipMemPoolAttrReleaseThreshold, &kept_bytes);
  }

  static hipError_t destroy_pool(pool unused) { return hipMemPoolDestroy(unused); }

  static hipError_t allocate_in_order(void** memory, std::size_t bytes, pool from, stream on) {
    return hipMallocFromPoolAsync(memory, bytes, from, on);
  }

  static hipError_t allocate_host(void** memory, std::size_t bytes) {
    return hipHostMalloc(memory, bytes, hipHostMallocMapped);
  }

  static hipError_t copy(void* to, const void* from, std::size_t bytes, stream on) {
    return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, on);
  }

  /// An AMD card has no opt-in. Asking about the kernel loads it, so that a launch will not block.
  static hipError_t allow_on_chip_bytes(const void* kernel, int /*bytes*/) {
    hipFuncAttributes unused{};
    return hipFuncGetAttributes(&unused, kernel);
  }

  static hipError_t attributes_of(kernel_attributes* found, const void* kernel) {
    return hipFuncGetAttributes(found, kernel);
  }

  static hipError_t resident_groups(int* groups, const void* kernel, int threads,
                                    std::size_t on_chip_bytes) {
    return hipOccupancyMaxActiveBlocksPerMultiprocessor(groups, kernel, threads, on_chip_bytes);
  }

  static hipError_t launch(const void* kernel, unsigned groups, unsigned threads, void** arguments,
                           std::size_t on_chip_bytes, stream on) {
    return hipLaunchKernel(kernel, dim3(groups), dim3(threads), arguments, on_chip_bytes, on);
  }

  static cuda::address_owner owner_of(const void* address) {
    hipPointerAttribute_t found{};
    // Before ROCm 6, memory that HIP does not know is an error.
    if (hipPointerGetAttributes(&found, address) != hipSuccess) {
      static_cast<void>(hipGetLastError());
      return {true, std::nullopt};
    }
#if HIP_VERSION_MAJOR >= 6
    const bool unknown = found.type == hipMemoryTypeUnregistered;
    const bool on_card = found.type == hipMemoryTypeDevice;
#else
    const bool unknown = false;
    const bool on_card = found.memoryType == hipMemoryTypeDevice && found.isManaged == 0;
#endif
    return {unknown, on_card ? std::optional(found.device) : std::nullopt};
  }

  static cuda::card_facts facts_of(int ordinal) {
    hipDeviceProp_t card{};
    cuda::check<runtime>(hipGetDeviceProperties(&card, ordinal), "read the device's properties");
    int pools = 0;
    if (hipDeviceGetAttribute(&pools, hipDeviceAttributeMemoryPoolsSupported, ordinal) !=
        hipSuccess) {
      static_cast<void>(hipGetLastError());
    }
    // A launch counts its threads, and not only its groups, in 32 bits.
    const index groups = std::min<index>(card.maxGridSize[0], UINT32_MAX / card.maxThreadsPerBlock);
    return {card.name,
            pools != 0,
            {.gpu = true,
             .units = card.multiProcessorCount,
             .memory_bytes = static_cast<index>(card.totalGlobalMem),
             .cache_bytes = card.l2CacheSize,
             .subgroup_size = card.warpSize,
             .threads_per_group = card.maxThreadsPerBlock,
             .threads_per_unit = card.maxThreadsPerMultiProcessor,
             .groups_per_unit = card.maxThreadsPerMultiProcessor / card.warpSize,
             .groups_per_launch = groups,
             .registers_per_unit = card.regsPerBlock,
             .on_chip_bytes_per_group = static_cast<index>(card.sharedMemPerBlock),
             .on_chip_bytes_per_unit = static_cast<index>(card.sharedMemPerBlock)}};
  }
};

}  // namespace bkma::detail::hip
