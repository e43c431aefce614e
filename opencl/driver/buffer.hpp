#pragma once

#include "context.hpp"

namespace bkma::opencl {

/// What a sub-buffer's origin must be a multiple of: the size of the largest type.
inline constexpr std::size_t buffer_alignment = 128;

/// Its contents are always on the device. A mapping is a copy, in the user's own memory under
/// CL_MEM_USE_HOST_PTR, and otherwise in pinned memory.
class buffer : public object<buffer, _cl_mem, CL_INVALID_MEM_OBJECT> {
 public:
  struct mapping {
    std::shared_ptr<std::byte> host;
    std::size_t offset;
    std::size_t bytes;
    bool written;
  };

  buffer(std::shared_ptr<context> within, cl_mem_flags given, std::size_t size, void* contents);
  buffer(const std::shared_ptr<buffer>& whole, cl_mem_flags given, std::size_t origin,
         std::size_t size);
  ~buffer();

  bool holds(std::size_t first, std::size_t count) const {
    return count > 0 && first <= bytes && count <= bytes - first;
  }

  std::shared_ptr<std::byte> host_memory_for(std::size_t first, std::size_t count);
  void add_mapping(mapping made);
  mapping take_mapping(const void* host);
  cl_uint mappings();

  void add_destructor(std::function<void()> call);
  /// The latest first.
  std::vector<std::function<void()>> take_destructors();
  /// Its own, or its parent's.
  bool has_destructors();

  const std::shared_ptr<context> owner;
  const std::shared_ptr<buffer> parent;
  const cl_mem_flags flags;
  const std::size_t offset = 0;
  const std::size_t bytes;
  std::byte* const users_memory;
  const CUdeviceptr address;

 private:
  std::mutex mutex_;
  std::shared_ptr<std::byte> mirror_;
  std::vector<mapping> mappings_;
  std::vector<std::function<void()>> destructors_;
};

}  // namespace bkma::opencl
