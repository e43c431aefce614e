#include "entry.hpp"
#include "selection.hpp"

#include <driver/context.hpp>

#include <set>

namespace bkma::opencl {
namespace {

using error_callback = void (*)(const char*, const void*, std::size_t, void*);

std::vector<cl_context_properties> read_properties(const cl_context_properties* given) {
  if (given == nullptr) return {};
  std::set<cl_context_properties> seen;
  const cl_context_properties* each = given;
  for (; each[0] != 0; each += 2) {
    require(seen.insert(each[0]).second, CL_INVALID_PROPERTY);
    if (each[0] == CL_CONTEXT_PLATFORM) {
      require(each[1] == reinterpret_cast<cl_context_properties>(the_platform()),
              CL_INVALID_PLATFORM);
    } else {
      require(each[0] == CL_CONTEXT_INTEROP_USER_SYNC && (each[1] == 0 || each[1] == 1),
              CL_INVALID_PROPERTY);
    }
  }
  return {given, each + 1};
}

cl_context make_context(std::vector<cl_context_properties> properties, std::vector<device*> devices,
                        error_callback notify, void* data) {
  require(notify != nullptr || data == nullptr, CL_INVALID_VALUE);
  std::function<void(const char*)> report;
  if (notify != nullptr) report = [=](const char* reason) { notify(reason, nullptr, 0, data); };
  for (device* each : devices) each->start();
  return std::make_shared<context>(std::move(devices), std::move(properties), std::move(report))
      ->publish();
}

cl_context create_context(const cl_context_properties* given, cl_uint count,
                          const cl_device_id* members, error_callback notify, void* data) {
  std::vector<cl_context_properties> properties = read_properties(given);
  std::vector<device*> devices;
  for (cl_device_id each : required_array(members, count)) {
    if (std::ranges::count(devices, &device::from(each)) == 0)
      devices.push_back(&device::from(each));
  }
  return make_context(std::move(properties), std::move(devices), notify, data);
}

cl_context create_context_from_type(const cl_context_properties* given, cl_device_type type,
                                    error_callback notify, void* data) {
  std::vector<cl_context_properties> properties = read_properties(given);
  return make_context(std::move(properties), devices_of_type(type), notify, data);
}

answer context_info(cl_context given, cl_context_info name) {
  const auto asked = context::from(given);
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return as<cl_uint>(asked->references());
    case CL_CONTEXT_NUM_DEVICES: return as<cl_uint>(asked->devices.size());
    case CL_CONTEXT_DEVICES: return list_of<cl_device_id>(asked->devices);
    case CL_CONTEXT_PROPERTIES: return list_of<cl_context_properties>(asked->properties);
    default: throw error(CL_INVALID_VALUE);
  }
}

}  // namespace

void add_context_calls(cl_icd_dispatch& table) {
  table.clCreateContext = entry<create_context>;
  table.clCreateContextFromType = entry<create_context_from_type>;
  table.clRetainContext = entry<retain<context>>;
  table.clReleaseContext = entry<release<context>>;
  table.clGetContextInfo = entry<context_info>;
}

}  // namespace bkma::opencl
