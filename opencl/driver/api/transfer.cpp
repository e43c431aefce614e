// The commands that move a buffer's contents. Each one's work names the buffer, and so owns it.
#include "enqueuing.hpp"

#include <driver/fill.hpp>
#include <driver/rectangle.hpp>

#include <bit>

namespace bkma::opencl {
namespace {

using std::size_t;

constexpr cl_mem_flags unreadable = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags unwritable = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

void read_buffer(cl_command_queue on, cl_mem given, cl_bool blocking, size_t offset, size_t bytes,
                 void* to, cl_uint count, const cl_event* waits, cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto from = call.buffer_from(given, unreadable);
  require(to != nullptr && from->holds(offset, bytes), CL_INVALID_VALUE);
  const auto work = [=](CUstream stream) {
    check(cuda().cuMemcpyDtoHAsync(to, from->address + offset, bytes, stream));
  };
  call.add({CL_COMMAND_READ_BUFFER, work}, blocking);
}

void write_buffer(cl_command_queue on, cl_mem given, cl_bool blocking, size_t offset, size_t bytes,
                  const void* from, cl_uint count, const cl_event* waits, cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto to = call.buffer_from(given, unwritable);
  require(from != nullptr && to->holds(offset, bytes), CL_INVALID_VALUE);
  const auto work = [=](CUstream stream) {
    check(cuda().cuMemcpyHtoDAsync(to->address + offset, from, bytes, stream));
  };
  call.add({CL_COMMAND_WRITE_BUFFER, work}, blocking);
}

void copy_buffer(cl_command_queue on, cl_mem source, cl_mem target, size_t from_offset,
                 size_t to_offset, size_t bytes, cl_uint count, const cl_event* waits,
                 cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto from = call.buffer_from(source);
  const auto to = call.buffer_from(target);
  require(from->holds(from_offset, bytes) && to->holds(to_offset, bytes), CL_INVALID_VALUE);
  const auto [low, high] = std::minmax({from->address + from_offset, to->address + to_offset});
  require(high - low >= bytes, CL_MEM_COPY_OVERLAP);
  const auto work = [=](CUstream stream) {
    check(cuda().cuMemcpyDtoDAsync(to->address + to_offset, from->address + from_offset, bytes,
                                   stream));
  };
  call.add({CL_COMMAND_COPY_BUFFER, work});
}

located_rectangle rectangle_in(const buffer& memory, const size_t* origin, const sizes& region,
                               size_t row, size_t slice) {
  return {CU_MEMORYTYPE_DEVICE, memory.address, {origin, region, row, slice, memory.bytes}};
}

/// It reads into a `void`, and writes from a `const void`.
template <class Host>
void transfer_rectangle(cl_command_queue on, cl_mem given, cl_bool blocking, const size_t* origin,
                        const size_t* host_origin, const size_t* extents, size_t row, size_t slice,
                        size_t host_row, size_t host_slice, Host* host, cl_uint count,
                        const cl_event* waits, cl_event* made) {
  constexpr bool writes = std::is_const_v<Host>;
  enqueuing call(on, count, waits, made);
  const auto memory = call.buffer_from(given, writes ? unwritable : unreadable);
  require(host != nullptr, CL_INVALID_VALUE);
  const sizes region = make_region(extents);
  const located_rectangle there = rectangle_in(*memory, origin, region, row, slice);
  const auto base = reinterpret_cast<std::uintptr_t>(host);
  const located_rectangle here{
      CU_MEMORYTYPE_HOST, base, {host_origin, region, host_row, host_slice, SIZE_MAX - base}};
  const auto work = [=, owned = memory](CUstream stream) {
    copy_rectangle(writes ? there : here, writes ? here : there, region, stream);
  };
  call.add({writes ? CL_COMMAND_WRITE_BUFFER_RECT : CL_COMMAND_READ_BUFFER_RECT, work}, blocking);
}

void copy_buffer_rectangle(cl_command_queue on, cl_mem source, cl_mem target,
                           const size_t* from_origin, const size_t* to_origin,
                           const size_t* extents, size_t from_row, size_t from_slice, size_t to_row,
                           size_t to_slice, cl_uint count, const cl_event* waits, cl_event* made) {
  enqueuing call(on, count, waits, made);
  const std::array both = {call.buffer_from(source), call.buffer_from(target)};
  const sizes region = make_region(extents);
  const located_rectangle from = rectangle_in(*both[0], from_origin, region, from_row, from_slice);
  const located_rectangle to = rectangle_in(*both[1], to_origin, region, to_row, to_slice);
  require(source != target || from.layout.row_pitch == to.layout.row_pitch ||
              from.layout.slice_pitch == to.layout.slice_pitch,
          CL_INVALID_VALUE);
  require(!overlap(from, to, region), CL_MEM_COPY_OVERLAP);
  call.add({CL_COMMAND_COPY_BUFFER_RECT,
            [=, owned = both](CUstream stream) { copy_rectangle(to, from, region, stream); }});
}

void fill_buffer(cl_command_queue on, cl_mem given, const void* value, size_t value_bytes,
                 size_t offset, size_t bytes, cl_uint count, const cl_event* waits,
                 cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto to = call.buffer_from(given);
  require(value != nullptr && std::has_single_bit(value_bytes) && value_bytes <= buffer_alignment &&
              offset % value_bytes == 0 && bytes % value_bytes == 0 && to->holds(offset, bytes),
          CL_INVALID_VALUE);
  const std::string pattern(static_cast<const char*>(value), value_bytes);
  call.add({CL_COMMAND_FILL_BUFFER,
            [=](CUstream stream) { fill(to->address + offset, bytes, pattern, stream); }});
}

void* map_buffer(cl_command_queue on, cl_mem given, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t bytes, cl_uint count, const cl_event* waits,
                 cl_event* made) {
  enqueuing call(on, count, waits, made);
  const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  require(discards || flags <= (CL_MAP_READ | CL_MAP_WRITE), CL_INVALID_VALUE);
  const bool written = flags != CL_MAP_READ;
  const auto from = call.buffer_from(
      given, ((flags & CL_MAP_READ) != 0 ? unreadable : 0) | (written ? unwritable : 0));
  require(from->holds(offset, bytes), CL_INVALID_VALUE);
  const std::shared_ptr<std::byte> host = from->host_memory_for(offset, bytes);
  const auto work = [=](CUstream stream) {
    if (!discards)
      check(cuda().cuMemcpyDtoHAsync(host.get(), from->address + offset, bytes, stream));
  };
  call.add({CL_COMMAND_MAP_BUFFER, work}, blocking);
  from->add_mapping({host, offset, bytes, written});
  return host.get();
}

void unmap_buffer(cl_command_queue on, cl_mem given, void* host, cl_uint count,
                  const cl_event* waits, cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto to = call.buffer_from(given);
  const auto work = [to, ended = to->take_mapping(host)](CUstream stream) {
    if (!ended.written) return;
    check(cuda().cuMemcpyHtoDAsync(to->address + ended.offset, ended.host.get(), ended.bytes,
                                   stream));
  };
  call.add({CL_COMMAND_UNMAP_MEM_OBJECT, work});
}

/// Memory that several cards share moves by itself, so this only takes its place in the order.
void migrate_buffers(cl_command_queue on, cl_uint number, const cl_mem* buffers,
                     cl_mem_migration_flags flags, cl_uint count, const cl_event* waits,
                     cl_event* made) {
  enqueuing call(on, count, waits, made);
  for (cl_mem each : required_array(buffers, number)) call.buffer_from(each);
  require(flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
          CL_INVALID_VALUE);
  call.add({CL_COMMAND_MIGRATE_MEM_OBJECTS});
}

}  // namespace

void add_transfer_calls(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = entry<read_buffer>;
  table.clEnqueueWriteBuffer = entry<write_buffer>;
  table.clEnqueueCopyBuffer = entry<copy_buffer>;
  table.clEnqueueReadBufferRect = entry<transfer_rectangle<void>>;
  table.clEnqueueWriteBufferRect = entry<transfer_rectangle<const void>>;
  table.clEnqueueCopyBufferRect = entry<copy_buffer_rectangle>;
  table.clEnqueueFillBuffer = entry<fill_buffer>;
  table.clEnqueueMapBuffer = entry<map_buffer>;
  table.clEnqueueUnmapMemObject = entry<unmap_buffer>;
  table.clEnqueueMigrateMemObjects = entry<migrate_buffers>;
}

}  // namespace bkma::opencl
