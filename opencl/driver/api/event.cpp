#include "entry.hpp"

#include <driver/queue.hpp>
#include <driver/watcher.hpp>

namespace bkma::opencl {
namespace {

bool on_the_card(const event& asked) { return asked.on && asked.status() == CL_SUBMITTED; }

cl_int current_status(const event& asked) {
  if (on_the_card(asked)) asked.on->poll();
  return asked.status();
}

cl_event create_user_event(cl_context given) {
  return std::make_shared<event>(context::from(given), nullptr, CL_COMMAND_USER)->publish();
}

void set_user_event_status(cl_event given, cl_int status) {
  const auto changed = event::from(given);
  require(!changed->on, CL_INVALID_EVENT);
  require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  require(changed->set_status(status), CL_INVALID_OPERATION);
  changed->owner->submit_ready_commands();
}

void wait_for_events(cl_uint count, const cl_event* given) {
  event_list events;
  for (cl_event each : required_array(given, count)) {
    events.push_back(event::from(each));
    require(events.back()->owner == events.front()->owner, CL_INVALID_CONTEXT);
  }
  bool complete = true;
  for (const auto& each : events) {
    each->on ? each->on->wait_for(*each) : each->wait_while_held();
    complete &= each->status() == CL_COMPLETE;
  }
  require(complete, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void set_callback(cl_event given, cl_int trigger, void (*notify)(cl_event, cl_int, void*),
                  void* data) {
  const auto observed = event::from(given);
  require(notify != nullptr && trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE);
  observed->add_callback(trigger, [=](cl_int status) { notify(given, status, data); });
  // A held command's queue is watched once it is submitted.
  if (on_the_card(*observed)) watch(observed->on);
}

answer event_info(cl_event given, cl_event_info name) {
  const auto asked = event::from(given);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return as<cl_command_queue>(asked->on.get());
    case CL_EVENT_CONTEXT: return as<cl_context>(asked->owner.get());
    case CL_EVENT_COMMAND_TYPE: return as<cl_command_type>(asked->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return as<cl_int>(current_status(*asked));
    case CL_EVENT_REFERENCE_COUNT: return as<cl_uint>(asked->references());
    default: throw error(CL_INVALID_VALUE);
  }
}

answer profiling_info(cl_event given, cl_profiling_info name) {
  const auto asked = event::from(given);
  require(current_status(*asked) == CL_COMPLETE && asked->started, CL_PROFILING_INFO_NOT_AVAILABLE);
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return as<cl_ulong>(asked->times.queued);
    case CL_PROFILING_COMMAND_SUBMIT: return as<cl_ulong>(asked->times.submitted);
    case CL_PROFILING_COMMAND_START: return as<cl_ulong>(asked->times.started);
    case CL_PROFILING_COMMAND_END: return as<cl_ulong>(asked->times.ended);
    default: throw error(CL_INVALID_VALUE);
  }
}

}  // namespace

void add_event_calls(cl_icd_dispatch& table) {
  table.clCreateUserEvent = entry<create_user_event>;
  table.clSetUserEventStatus = entry<set_user_event_status>;
  table.clWaitForEvents = entry<wait_for_events>;
  table.clSetEventCallback = entry<set_callback>;
  table.clRetainEvent = entry<retain<event>>;
  table.clReleaseEvent = entry<release<event>>;
  table.clGetEventInfo = entry<event_info>;
  table.clGetEventProfilingInfo = entry<profiling_info>;
}

}  // namespace bkma::opencl
