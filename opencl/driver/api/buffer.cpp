#include "entry.hpp"

#include <driver/buffer.hpp>
#include <driver/watcher.hpp>

#include <bit>

namespace bkma::opencl {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_memory =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  require((flags & ~allowed) == 0 && std::popcount(flags & kernel_access) <= 1 &&
              std::popcount(flags & host_access) <= 1 &&
              ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_memory) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE);
}

cl_mem create_buffer(cl_context given, cl_mem_flags flags, std::size_t bytes, void* contents) {
  const auto owner = context::from(given);
  check_flags(flags, kernel_access | host_access | host_memory);
  const auto fits = [bytes](const device* each) { return bytes <= each->memory_bytes; };
  require(bytes > 0 && std::ranges::any_of(owner->devices, fits), CL_INVALID_BUFFER_SIZE);
  require((contents != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
          CL_INVALID_HOST_PTR);
  return std::make_shared<buffer>(owner, flags == 0 ? CL_MEM_READ_WRITE : flags, bytes, contents)
      ->publish();
}

/// A sub-buffer may narrow its parent's access, and inherits what it does not give.
cl_mem_flags narrowed(cl_mem_flags parents, cl_mem_flags asked) {
  check_flags(asked, kernel_access | host_access);
  for (const cl_mem_flags group : {kernel_access, host_access}) {
    const cl_mem_flags inherited = parents & group;
    const cl_mem_flags own = asked & group;
    require(own == 0 || own == inherited || own == CL_MEM_HOST_NO_ACCESS || inherited == 0 ||
                inherited == CL_MEM_READ_WRITE,
            CL_INVALID_VALUE);
    if (own == 0) asked |= inherited;
  }
  return asked | (parents & host_memory);
}

cl_mem create_sub_buffer(cl_mem given, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* description) {
  const auto whole = buffer::from(given);
  require(!whole->parent, CL_INVALID_MEM_OBJECT);
  flags = narrowed(whole->flags, flags);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && description != nullptr, CL_INVALID_VALUE);
  const auto [origin, bytes] = *static_cast<const cl_buffer_region*>(description);
  require(bytes > 0, CL_INVALID_BUFFER_SIZE);
  require(whole->holds(origin, bytes), CL_INVALID_VALUE);
  require(origin % buffer_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  return std::make_shared<buffer>(whole, flags, origin, bytes)->publish();
}

void release_buffer(cl_mem given) {
  const auto released = buffer::from(given);
  if (!released->release()) return;
  // Programs free a buffer's host memory from the callback, and expect that at once if it is idle.
  if (released.use_count() == 1) {
    for (const auto& call : released->take_destructors()) call();
  }
  if (!released->has_destructors()) return;
  // A command may be the last owner of it or of its parent, and the program may wait for the
  // callback.
  for (const auto& each : released->owner->queues()) watch(each);
}

void set_destructor(cl_mem given, void (*notify)(cl_mem, void*), void* data) {
  const auto observed = buffer::from(given);
  require(notify != nullptr, CL_INVALID_VALUE);
  observed->add_destructor([=] { notify(given, data); });
}

answer buffer_info(cl_mem given, cl_mem_info name) {
  const auto asked = buffer::from(given);
  switch (name) {
    case CL_MEM_TYPE: return as<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return as<cl_mem_flags>(asked->flags);
    case CL_MEM_SIZE: return as<std::size_t>(asked->bytes);
    case CL_MEM_HOST_PTR: return as<void*>(asked->users_memory);
    case CL_MEM_MAP_COUNT: return as<cl_uint>(asked->mappings());
    case CL_MEM_REFERENCE_COUNT: return as<cl_uint>(asked->references());
    case CL_MEM_CONTEXT: return as<cl_context>(asked->owner.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT: return as<cl_mem>(asked->parent.get());
    case CL_MEM_OFFSET: return as<std::size_t>(asked->offset);
    default: throw error(CL_INVALID_VALUE);
  }
}

}  // namespace

void add_buffer_calls(cl_icd_dispatch& table) {
  table.clCreateBuffer = entry<create_buffer>;
  table.clCreateSubBuffer = entry<create_sub_buffer>;
  table.clRetainMemObject = entry<retain<buffer>>;
  table.clReleaseMemObject = entry<release_buffer>;
  table.clSetMemObjectDestructorCallback = entry<set_destructor>;
  table.clGetMemObjectInfo = entry<buffer_info>;
}

}  // namespace bkma::opencl
