#include "enqueuing.hpp"

#include <driver/kernel.hpp>

namespace bkma::opencl {
namespace {

cl_kernel create_kernel(cl_program given, const char* name) {
  const auto from = program::from(given);
  const std::vector<kernel_signature> all = from->kernels();
  require(name != nullptr, CL_INVALID_VALUE);
  const auto found = std::ranges::find(all, std::string(name), &kernel_signature::name);
  require(found != all.end(), CL_INVALID_KERNEL_NAME);
  return std::make_shared<kernel>(from, *found)->publish();
}

void create_all_kernels(cl_program given, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const auto from = program::from(given);
  const std::vector<kernel_signature> all = from->kernels();
  if (kernels != nullptr) {
    require(room >= all.size(), CL_INVALID_VALUE);
    std::vector<std::shared_ptr<kernel>> made;
    for (const kernel_signature& each : all) made.push_back(std::make_shared<kernel>(from, each));
    for (const auto& each : made) *kernels++ = each->publish();
  }
  if (count != nullptr) *count = all.size();
}

void set_argument(cl_kernel given, cl_uint index, std::size_t bytes, const void* value) {
  kernel::from(given)->set_argument(index, bytes, value);
}

template <cl_command_type Type>
void enqueue_range(cl_command_queue on, cl_kernel given, cl_uint dimensions,
                   const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                   cl_uint count, const cl_event* waits, cl_event* made) {
  enqueuing call(on, count, waits, made);
  const auto launched = kernel::from(given);
  require(launched->owner->owner == call.on->owner, CL_INVALID_CONTEXT);
  auto where = launched->on(&call.on->on);
  require(where != nullptr, CL_INVALID_PROGRAM_EXECUTABLE);
  const range over = make_range(dimensions, offset, global, local,
                                launched->signature.required_group, where->limits);
  call.add(launched->launch(Type, std::move(where), over));
}

void enqueue_task(cl_command_queue on, cl_kernel given, cl_uint count, const cl_event* waits,
                  cl_event* made) {
  const std::size_t one = 1;
  enqueue_range<CL_COMMAND_TASK>(on, given, 1, nullptr, &one, &one, count, waits, made);
}

answer kernel_info(cl_kernel given, cl_kernel_info name) {
  const auto asked = kernel::from(given);
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return asked->signature.name;
    case CL_KERNEL_NUM_ARGS: return as<cl_uint>(asked->signature.parameters.size());
    case CL_KERNEL_REFERENCE_COUNT: return as<cl_uint>(asked->references());
    case CL_KERNEL_CONTEXT: return as<cl_context>(asked->owner->owner.get());
    case CL_KERNEL_PROGRAM: return as<cl_program>(asked->owner.get());
    case CL_KERNEL_ATTRIBUTES: return asked->signature.attributes;
    default: throw error(CL_INVALID_VALUE);
  }
}

answer work_group_info(cl_kernel given, cl_device_id member, cl_kernel_work_group_info name) {
  const auto asked = kernel::from(given);
  if (member == nullptr && asked->owner->devices.size() == 1) member = asked->owner->devices[0];
  const auto where = asked->on(member);
  require(where != nullptr, CL_INVALID_DEVICE);
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return as<std::size_t>(where->limits.items_in_group);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return list_of<std::size_t>(asked->signature.required_group);
    case CL_KERNEL_LOCAL_MEM_SIZE: return as<cl_ulong>(asked->local_bytes(*where));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return as<std::size_t>(where->on->attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE));
    case CL_KERNEL_PRIVATE_MEM_SIZE: return as<cl_ulong>(where->private_bytes);
    default: throw error(CL_INVALID_VALUE);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(address_space space) {
  switch (space) {
    case address_space::global: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case address_space::constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case address_space::local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

answer argument_info(cl_kernel given, cl_uint index, cl_kernel_arg_info name) {
  const auto from = kernel::from(given);
  require(index < from->signature.parameters.size(), CL_INVALID_ARG_INDEX);
  require(from->owner->describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const parameter& asked = from->signature.parameters[index];
  const auto flag_if = [&](const char* word, cl_kernel_arg_type_qualifier flag) {
    return asked.qualifiers.find(word) == std::string::npos ? 0 : flag;
  };
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return as<cl_kernel_arg_address_qualifier>(address_qualifier(asked.space));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return as<cl_kernel_arg_access_qualifier>(CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME: return asked.type;
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return as<cl_kernel_arg_type_qualifier>(flag_if("const", CL_KERNEL_ARG_TYPE_CONST) |
                                              flag_if("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
                                              flag_if("volatile", CL_KERNEL_ARG_TYPE_VOLATILE));
    case CL_KERNEL_ARG_NAME: return asked.name;
    default: throw error(CL_INVALID_VALUE);
  }
}

}  // namespace

void add_kernel_calls(cl_icd_dispatch& table) {
  table.clCreateKernel = entry<create_kernel>;
  table.clCreateKernelsInProgram = entry<create_all_kernels>;
  table.clRetainKernel = entry<retain<kernel>>;
  table.clReleaseKernel = entry<release<kernel>>;
  table.clSetKernelArg = entry<set_argument>;
  table.clEnqueueNDRangeKernel = entry<enqueue_range<CL_COMMAND_NDRANGE_KERNEL>>;
  table.clEnqueueTask = entry<enqueue_task>;
  table.clGetKernelInfo = entry<kernel_info>;
  table.clGetKernelWorkGroupInfo = entry<work_group_info>;
  table.clGetKernelArgInfo = entry<argument_info>;
}

}  // namespace bkma::opencl
