// The CUDA runtime under the names that `stream_device` and `launcher` share with HIP.
#pragma once

#include <bkma/backend/cuda/device.hpp>
#include <bkma/backend/cuda/visit.hpp>

#include <cuda_runtime_api.h>

namespace bkma::detail::cuda {

struct runtime {
  using stream = cudaStream_t;
  using pool = cudaMemPool_t;
  using kernel_attributes = cudaFuncAttributes;
  using visit = cuda::visit;

  static constexpr backend kind = backend::cuda;
  static constexpr const char* title = "CUDA";
  static constexpr const char* how_to_find_devices =
      "check that nvidia-smi lists one and CUDA_VISIBLE_DEVICES shows it";
  static constexpr cudaError_t success = cudaSuccess;
  static constexpr cudaError_t out_of_memory = cudaErrorMemoryAllocation;

  static cudaError_t clear_error() { return cudaGetLastError(); }
  static const char* describe(cudaError_t status) { return cudaGetErrorString(status); }
  static cudaError_t count_devices(int* count) { return cudaGetDeviceCount(count); }
  static cudaError_t get_device(int* ordinal) { return cudaGetDevice(ordinal); }
  static cudaError_t set_device(int ordinal) { return cudaSetDevice(ordinal); }
  static cudaError_t create_stream(stream* made) { return cudaStreamCreate(made); }
  static cudaError_t destroy_stream(stream unused) { return cudaStreamDestroy(unused); }
  static cudaError_t synchronize(stream on) { return cudaStreamSynchronize(on); }
  static cudaError_t release(void* memory) { return cudaFree(memory); }
  static cudaError_t release_in_order(void* memory, stream on) { return cudaFreeAsync(memory, on); }
  static cudaError_t release_host(void* memory) { return cudaFreeHost(memory); }
  static cudaError_t allocate(void** memory, std::size_t bytes) {
    return cudaMalloc(memory, bytes);
  }

  static cudaError_t create_pool(pool* made, int ordinal, std::uint64_t kept_bytes) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, ordinal};
    const cudaError_t status = cudaMemPoolCreate(made, &properties);
    if (status != success) return status;
    return cudaMemPoolSetAttribute(*made, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
  }

  static cudaError_t destroy_pool(pool unused) { return cudaMemPoolDestroy(unused); }

  static cudaError_t allocate_in_order(void** memory, std::size_t bytes, pool from, stream on) {
    return cudaMallocFromPoolAsync(memory, bytes, from, on);
  }

  static cudaError_t allocate_host(void** memory, std::size_t bytes) {
    return cudaHostAlloc(memory, bytes, cudaHostAllocMapped);
  }

  static cudaError_t copy(void* to, const void* from, std::size_t bytes, stream on) {
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, on);
  }

  static cudaError_t allow_on_chip_bytes(const void* kernel, int bytes) {
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

  static cudaError_t attributes_of(kernel_attributes* found, const void* kernel) {
    return cudaFuncGetAttributes(found, kernel);
  }

  static cudaError_t resident_groups(int* groups, const void* kernel, int threads,
                                     std::size_t on_chip_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(groups, kernel, threads, on_chip_bytes);
  }

  static cudaError_t launch(const void* kernel, unsigned groups, unsigned threads, void** arguments,
                            std::size_t on_chip_bytes, stream on) {
    return cudaLaunchKernel(kernel, dim3(groups), dim3(threads), arguments, on_chip_bytes, on);
  }

  static address_owner owner_of(const void* address) {
    cudaPointerAttributes found{};
    check<runtime>(cudaPointerGetAttributes(&found, address), "look up an address");
    return {found.type == cudaMemoryTypeUnregistered,
            found.type == cudaMemoryTypeDevice ? std::optional(found.device) : std::nullopt};
  }

  BKMA_DETAIL_RARE static card_facts facts_of(int ordinal) {
    // A SYCL compiler may pair one version's headers with another's library. Past the name and the
    // memory, their `cudaDeviceProp`s differ, whereas attributes keep their numbers.
    struct {
      cudaDeviceProp card;
      cudaDeviceProp room_for_a_longer_one;
    } read{};
    check<runtime>(cudaGetDeviceProperties(&read.card, ordinal), "read the device's properties");
    const auto limit = [ordinal](cudaDeviceAttr attribute) {
      int value = 0;
      check<runtime>(cudaDeviceGetAttribute(&value, attribute, ordinal), "read a device's limit");
      return value;
    };
    return {read.card.name,
            limit(cudaDevAttrMemoryPoolsSupported) != 0,
            {.gpu = true,
             .units = limit(cudaDevAttrMultiProcessorCount),
             .memory_bytes = static_cast<index>(read.card.totalGlobalMem),
             .cache_bytes = limit(cudaDevAttrL2CacheSize),
             .subgroup_size = limit(cudaDevAttrWarpSize),
             .threads_per_group = limit(cudaDevAttrMaxThreadsPerBlock),
             .threads_per_unit = limit(cudaDevAttrMaxThreadsPerMultiProcessor),
             .groups_per_unit = limit(cudaDevAttrMaxBlocksPerMultiprocessor),
             .groups_per_launch = limit(cudaDevAttrMaxGridDimX),
             .registers_per_unit = limit(cudaDevAttrMaxRegistersPerMultiprocessor),
             .on_chip_bytes_per_group = limit(cudaDevAttrMaxSharedMemoryPerBlockOptin),
             .on_chip_bytes_per_unit = limit(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
             .on_chip_bytes_reserved = limit(cudaDevAttrReservedSharedMemoryPerBlock),
             .asynchronous_copies = limit(cudaDevAttrComputeCapabilityMajor) >= 8,
             .groups_can_wait = true}};
  }
};

}  // namespace bkma::detail::cuda
