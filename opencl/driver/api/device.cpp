#include "entry.hpp"
#include "selection.hpp"

#include <common/extensions.hpp>
#include <driver/buffer.hpp>

#include <fmt/format.h>

namespace bkma::opencl {
namespace {

void get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                 cl_uint* count) {
  require(platform == nullptr || platform == the_platform(), CL_INVALID_PLATFORM);
  require(devices == nullptr ? count != nullptr : room > 0, CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
  const std::vector<device*> found = devices_of_type(type);
  if (count != nullptr) *count = found.size();
  if (devices != nullptr)
    std::copy_n(found.begin(), std::min<std::size_t>(room, found.size()), devices);
}

std::string name_of(const device& asked) {
  std::array<char, 256> name{};
  check(cuda().cuDeviceGetName(name.data(), name.size() - 1, asked.card));
  return name.data();
}

std::string driver_version() {
  int version = 0;
  check(cuda().cuDriverGetVersion(&version));
  return fmt::format(BKMA_VERSION " CUDA {}.{}", version / 1000, version % 1000 / 10);
}

constexpr cl_device_fp_config ieee_754 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                         CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

answer device_info(cl_device_id given, cl_device_info name) {
  const device& asked = device::from(given);
  const auto number = [&](CUdevice_attribute which) { return as<cl_uint>(asked.attribute(which)); };
  switch (name) {
    case CL_DEVICE_TYPE: return as<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM: return as<cl_platform_id>(the_platform());
    case CL_DEVICE_NAME: return name_of(asked);
    // Libraries choose their tuning by the card's maker, and by the extension below.
    case CL_DEVICE_VENDOR: return "NVIDIA Corporation";
    case CL_DEVICE_VENDOR_ID: return as<cl_uint>(0x10de);
    case CL_DRIVER_VERSION: return driver_version();
    case CL_DEVICE_PROFILE: return "FULL_PROFILE";
    case CL_DEVICE_VERSION: return "OpenCL 1.2 bkma";
    case CL_DEVICE_OPENCL_C_VERSION: return "OpenCL C 1.2 ";
    case CL_DEVICE_EXTENSIONS:
      return fmt::format("{} cl_khr_icd cl_nv_device_attribute_query",
                         fmt::join(language_extensions, " "));
    case CL_DEVICE_BUILT_IN_KERNELS: return "";

    case CL_DEVICE_MAX_COMPUTE_UNITS: return number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return as<cl_uint>(asked.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return as<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return list_of<std::size_t>(asked.limits.group);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return as<std::size_t>(asked.limits.items_in_group);
    // CUDA's 4 KiB, less the launch values.
    case CL_DEVICE_MAX_PARAMETER_SIZE: return as<std::size_t>(4096 - 128);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return as<cl_device_fp_config>(ieee_754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG: return as<cl_device_fp_config>(ieee_754);
    case CL_DEVICE_HALF_FP_CONFIG: return as<cl_device_fp_config>(0);
    case CL_DEVICE_EXECUTION_CAPABILITIES: return as<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_PROPERTIES:
      return as<cl_command_queue_properties>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                             CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return as<std::size_t>(1000);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return as<std::size_t>(1U << 20U);

    case CL_DEVICE_ADDRESS_BITS: return as<cl_uint>(64);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return as<cl_ulong>(asked.memory_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return as<cl_uint>(8 * buffer_alignment);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return as<cl_uint>(128);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return as<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return as<cl_ulong>(asked.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    // Larger ones and more of them work too, but programs size what they expect to be fast by
    // these.
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return as<cl_ulong>(64U << 10U);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return as<cl_uint>(64);
    case CL_DEVICE_LOCAL_MEM_TYPE: return as<cl_device_local_mem_type>(CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return as<cl_ulong>(asked.local_bytes);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return number(CU_DEVICE_ATTRIBUTE_ECC_ENABLED);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_INTEGRATED_MEMORY_NV: return number(CU_DEVICE_ATTRIBUTE_INTEGRATED);

    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return as<cl_uint>(asked.architecture / 10);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return as<cl_uint>(asked.architecture % 10);
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV:
      return number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
    case CL_DEVICE_WARP_SIZE_NV: return number(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: return number(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
    // The extension's later queries, which Khronos's header does not name.
    case 0x4007: return number(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
    case 0x4008: return number(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
    case 0x4009: return as<cl_uint>(asked.attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID) << 3U);
    case 0x400A: return number(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);

    // A width of one, or true.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR ... CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_GPU_OVERLAP_NV: return as<cl_uint>(1);

    // No halves, images or sub-devices.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return as<cl_uint>(0);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH ... CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return as<std::size_t>(0);
    case CL_DEVICE_PARENT_DEVICE: return as<cl_device_id>(nullptr);
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_TYPE: return as<cl_device_partition_property>(0);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return as<cl_device_affinity_domain>(0);
    default: throw error(CL_INVALID_VALUE);
  }
}

void check_device(cl_device_id given) { device::from(given); }

}  // namespace

std::vector<device*> devices_of_type(cl_device_type type) {
  constexpr cl_device_type known = 2 * CL_DEVICE_TYPE_CUSTOM - 1;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0),
          CL_INVALID_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return device::all();
  require((type & CL_DEVICE_TYPE_DEFAULT) != 0, CL_DEVICE_NOT_FOUND);
  return {device::all().front()};
}

void add_device_calls(cl_icd_dispatch& table) {
  table.clGetDeviceIDs = entry<get_devices>;
  table.clGetDeviceInfo = entry<device_info>;
  table.clRetainDevice = entry<check_device>;
  table.clReleaseDevice = entry<check_device>;
}

}  // namespace bkma::opencl
