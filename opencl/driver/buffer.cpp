#include "buffer.hpp"

#include "queue.hpp"
#include "watcher.hpp"

#include <utility>

namespace bkma::opencl {
namespace {

/// Pinning is slow, so a buffer keeps one pinned mirror of itself. But a small part of a buffer
/// larger than this is pinned by itself, for as long as it is mapped.
constexpr std::size_t largest_unasked_mirror = std::size_t{256} << 20U;

CUdeviceptr allocate(context& within, std::size_t bytes) {
  CUdeviceptr address = within.memory.allocate(bytes);
  if (address == 0) {
    // Commands in flight may be the last owners of released buffers.
    for (const auto& each : within.queues()) each->drain();
    address = within.memory.allocate(bytes);
  }
  require(address != 0, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return address;
}

std::shared_ptr<std::byte> pinned_memory(const device& on, std::size_t bytes) {
  const device::scope current(on);
  void* memory = nullptr;
  require(cuda().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE) == CUDA_SUCCESS,
          CL_MAP_FAILURE);
  return {static_cast<std::byte*>(memory), [&on](std::byte* unused) {
            const device::scope again(on);
            cuda().cuMemFreeHost(unused);
          }};
}

}  // namespace

buffer::buffer(std::shared_ptr<context> within, cl_mem_flags given, std::size_t size,
               void* contents)
    : owner(std::move(within)),
      flags(given),
      bytes(size),
      users_memory((given & CL_MEM_USE_HOST_PTR) != 0 ? static_cast<std::byte*>(contents)
                                                      : nullptr),
      address(allocate(*owner, size)) {
  if (contents == nullptr) return;
  const device& first = *owner->devices.front();
  const device::scope current(first);
  if (const cl_int problem = status_of([&] { first.upload(address, contents, bytes); })) {
    owner->memory.free(address, bytes);
    throw error(problem);
  }
}

buffer::buffer(const std::shared_ptr<buffer>& whole, cl_mem_flags given, std::size_t origin,
               std::size_t size)
    : owner(whole->owner),
      parent(whole),
      flags(given),
      offset(origin),
      bytes(size),
      users_memory(whole->users_memory == nullptr ? nullptr : whole->users_memory + origin),
      address(whole->address + origin) {}

buffer::~buffer() {
  for (auto& call : take_destructors()) call_back(std::move(call));
  if (!parent) owner->memory.free(address, bytes);
}

std::shared_ptr<std::byte> buffer::host_memory_for(std::size_t first, std::size_t count) {
  if (parent) return parent->host_memory_for(offset + first, count);
  if (users_memory != nullptr) return {std::shared_ptr<void>(), users_memory + first};
  const device& on = *owner->devices.front();
  const std::scoped_lock lock(mutex_);
  if (!mirror_) {
    const bool asked = (flags & CL_MEM_ALLOC_HOST_PTR) != 0 || count > bytes / 4;
    if (!asked && bytes > largest_unasked_mirror) return pinned_memory(on, count);
    mirror_ = pinned_memory(on, bytes);
  }
  return {mirror_, mirror_.get() + first};
}

void buffer::add_mapping(mapping made) {
  const std::scoped_lock lock(mutex_);
  mappings_.push_back(std::move(made));
}

buffer::mapping buffer::take_mapping(const void* host) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(mappings_, host, [](const mapping& each) { return each.host.get(); });
  require(found != mappings_.end(), CL_INVALID_VALUE);
  mapping taken = std::move(*found);
  mappings_.erase(found);
  return taken;
}

cl_uint buffer::mappings() {
  const std::scoped_lock lock(mutex_);
  return mappings_.size();
}

void buffer::add_destructor(std::function<void()> call) {
  const std::scoped_lock lock(mutex_);
  destructors_.insert(destructors_.begin(), std::move(call));
}

std::vector<std::function<void()>> buffer::take_destructors() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(destructors_, {});
}

bool buffer::has_destructors() {
  const std::scoped_lock lock(mutex_);
  return !destructors_.empty() || (parent && parent->has_destructors());
}

}  // namespace bkma::opencl
