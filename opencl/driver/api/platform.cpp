// The platform, and the symbols by which a loader finds it.
#include "entry.hpp"

#include <driver/device.hpp>

#include <string_view>

namespace bkma::opencl {
namespace {

/// With no card there is no platform either, since many programs take the first that they find.
void get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  require(platforms == nullptr ? count != nullptr : room > 0, CL_INVALID_VALUE);
  if (count != nullptr) *count = device::all().empty() ? 0 : 1;
  require(!device::all().empty(), CL_PLATFORM_NOT_FOUND_KHR);
  if (platforms != nullptr) *platforms = the_platform();
}

void check_platform(cl_platform_id given) { require(given == the_platform(), CL_INVALID_PLATFORM); }

answer platform_info(cl_platform_id given, cl_platform_info name) {
  if (given != nullptr) check_platform(given);
  switch (name) {
    case CL_PLATFORM_PROFILE: return "FULL_PROFILE";
    case CL_PLATFORM_VERSION: return "OpenCL 1.2 bkma " BKMA_VERSION;
    case CL_PLATFORM_NAME: return "bkma CUDA";
    case CL_PLATFORM_VENDOR: return "bkma";
    case CL_PLATFORM_EXTENSIONS: return "cl_khr_icd";
    case CL_PLATFORM_ICD_SUFFIX_KHR: return "BKMA";
    default: throw error(CL_INVALID_VALUE);
  }
}

void* function_address(const char* name) {
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(entry<get_platforms>);
  // Loaders ask for this one too, before they trust the table.
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(entry<platform_info>);
  return nullptr;
}

}  // namespace

void add_platform_calls(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = entry<get_platforms>;
  table.clGetPlatformInfo = entry<platform_info>;
  table.clGetExtensionFunctionAddress = function_address;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id given, const char* name) {
    return given == the_platform() ? function_address(name) : nullptr;
  };
  // The compiler is never in this process.
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
  table.clUnloadPlatformCompiler = entry<check_platform>;
}

const cl_icd_dispatch* dispatch_table() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch filled{};
    for (const auto add : {add_platform_calls, add_device_calls, add_context_calls, add_queue_calls,
                           add_event_calls, add_buffer_calls, add_transfer_calls, add_program_calls,
                           add_kernel_calls, add_unsupported_calls})
      add(filled);
    return filled;
  }();
  return &table;
}

}  // namespace bkma::opencl

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return bkma::opencl::function_address(name);
}
