#include "enqueuing.hpp"

namespace bkma::opencl {
namespace {

cl_command_queue create_queue(cl_context given, cl_device_id member,
                              cl_command_queue_properties properties) {
  const auto owner = context::from(given);
  device& on = *owner->devices[place_among(owner->devices, member)];
  constexpr cl_command_queue_properties known =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  require((properties & ~known) == 0, CL_INVALID_VALUE);
  const auto made = std::make_shared<queue>(owner, on, properties);
  owner->add(made);
  return made->publish();
}

/// OpenCL 2.0's form, which programs built against later headers call whatever the version.
cl_command_queue create_queue_from_list(cl_context given, cl_device_id member,
                                        const cl_queue_properties* list) {
  if (list == nullptr || list[0] == 0) return create_queue(given, member, 0);
  require(list[0] == CL_QUEUE_PROPERTIES && list[2] == 0, CL_INVALID_VALUE);
  return create_queue(given, member, list[1]);
}

/// Commands own their queue, and nobody is left to ask after them.
void release_queue(cl_command_queue given) {
  const auto released = queue::from(given);
  if (released->release()) released->drain();
}

answer queue_info(cl_command_queue given, cl_command_queue_info name) {
  const auto asked = queue::from(given);
  switch (name) {
    case CL_QUEUE_CONTEXT: return as<cl_context>(asked->owner.get());
    case CL_QUEUE_DEVICE: return as<cl_device_id>(&asked->on);
    case CL_QUEUE_REFERENCE_COUNT: return as<cl_uint>(asked->references());
    case CL_QUEUE_PROPERTIES: return as<cl_command_queue_properties>(asked->properties);
    default: throw error(CL_INVALID_VALUE);
  }
}

/// Under WSL2, CUDA batches launches until it is asked about them.
void flush(cl_command_queue given) { queue::from(given)->poll(); }

void finish(cl_command_queue given) { require(queue::from(given)->finish(), CL_OUT_OF_RESOURCES); }

template <cl_command_type Type>
void enqueue_empty(cl_command_queue on, cl_uint count, const cl_event* waits, cl_event* made) {
  enqueuing(on, count, waits, made).add({Type});
}

void enqueue_old_marker(cl_command_queue on, cl_event* made) {
  enqueuing call(on, 0, nullptr, made);
  require(made != nullptr, CL_INVALID_VALUE);
  call.add({CL_COMMAND_MARKER});
}

void enqueue_old_barrier(cl_command_queue on) {
  enqueue_empty<CL_COMMAND_BARRIER>(on, 0, nullptr, nullptr);
}

void enqueue_wait(cl_command_queue on, cl_uint count, const cl_event* waits) {
  for (cl_event each : required_array(waits, count)) event::from(each);
  enqueue_empty<CL_COMMAND_BARRIER>(on, count, waits, nullptr);
}

}  // namespace

void add_queue_calls(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = entry<create_queue>;
  table.clCreateCommandQueueWithProperties = entry<create_queue_from_list>;
  table.clRetainCommandQueue = entry<retain<queue>>;
  table.clReleaseCommandQueue = entry<release_queue>;
  table.clGetCommandQueueInfo = entry<queue_info>;
  table.clFlush = entry<flush>;
  table.clFinish = entry<finish>;
  table.clEnqueueMarkerWithWaitList = entry<enqueue_empty<CL_COMMAND_MARKER>>;
  table.clEnqueueBarrierWithWaitList = entry<enqueue_empty<CL_COMMAND_BARRIER>>;
  table.clEnqueueMarker = entry<enqueue_old_marker>;
  table.clEnqueueBarrier = entry<enqueue_old_barrier>;
  table.clEnqueueWaitForEvents = entry<enqueue_wait>;
}

}  // namespace bkma::opencl
