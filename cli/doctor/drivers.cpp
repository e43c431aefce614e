// The doctor must build where neither CUDA's headers nor OpenCL's are, so it calls by name.
#include "drivers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <vector>

namespace bkma::cli::doctor {
namespace {

using handle = void*;
using name_buffer = std::array<char, 1024>;

class driver_library {
 public:
  explicit driver_library(const char* name) : library_(dlopen(name, RTLD_NOW)) {}

  bool found() const { return library_ != nullptr; }

  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw std::runtime_error(fmt::format("the driver has no {}", name));
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void must(const char* name, Arguments... arguments) const {
    check(name, call(name, arguments...));
  }

  /// For OpenCL's functions that return an object, and take a place for their status last.
  template <class... Arguments>
  handle make(const char* name, Arguments... arguments) const {
    int status = 0;
    auto* const made = call<handle>(name, arguments..., &status);
    check(name, status);
    return made;
  }

 private:
  static void check(const char* name, int status) {
    if (status != 0) throw std::runtime_error(fmt::format("{} gave error {}", name, status));
  }

  void* library_;
};

void list_cuda_cards() {
  const driver_library cuda("libcuda.so.1");
  if (!cuda.found()) return fmt::print("missing\n");
  const int status = cuda.call("cuInit", 0U);
  const char* name = nullptr;
  cuda.call("cuGetErrorName", status, &name);
  fmt::print("status {} {}\n", status, name == nullptr ? "unknown" : name);
  int count = 0;
  if (status == 0) cuda.must("cuDeviceGetCount", &count);
  for (int card = 0; card < count; ++card) {
    constexpr int major_attribute = 75;
    constexpr int minor_attribute = 76;
    int major = 0;
    int minor = 0;
    name_buffer title{};
    cuda.must("cuDeviceGetAttribute", &major, major_attribute, card);
    cuda.must("cuDeviceGetAttribute", &minor, minor_attribute, card);
    cuda.must("cuDeviceGetName", title.data(), static_cast<int>(title.size()), card);
    fmt::print("card {} {}\n", 10 * major + minor, title.data());
  }
}

std::vector<handle> platforms_of(const driver_library& opencl) {
  std::vector<handle> platforms(16);
  unsigned count = 0;
  // It is an error to have none.
  if (opencl.found()) opencl.call("clGetPlatformIDs", 16U, platforms.data(), &count);
  platforms.resize(std::min(count, 16U));
  return platforms;
}

void list_opencl_platforms(const driver_library& opencl) {
  constexpr unsigned platform_name = 0x0902;
  for (handle platform : platforms_of(opencl)) {
    name_buffer name{};
    opencl.must("clGetPlatformInfo", platform, platform_name, name.size(), name.data(), nullptr);
    fmt::print("platform {}\n", name.data());
  }
}

void run_opencl_kernel(const driver_library& opencl, handle platform) {
  constexpr std::uint64_t gpu_type = 4;
  constexpr std::uint64_t any_type = 0xffffffff;
  constexpr std::uint64_t read_and_write = 1;
  constexpr unsigned device_name = 0x102b;
  handle device = nullptr;
  const bool gpu = opencl.call("clGetDeviceIDs", platform, gpu_type, 1U, &device, nullptr) == 0;
  if (!gpu && opencl.call("clGetDeviceIDs", platform, any_type, 1U, &device, nullptr) != 0)
    throw std::runtime_error("the platform has no device");
  name_buffer name{};
  opencl.must("clGetDeviceInfo", device, device_name, name.size(), name.data(), nullptr);

  const char* source =
      "kernel void squares(global int* x) { int i = get_global_id(0); x[i] = i * i; }";
  std::array<int, 64> squares{};
  const std::size_t count = squares.size();
  handle context = opencl.make("clCreateContext", nullptr, 1U, &device, nullptr, nullptr);
  handle order = opencl.make("clCreateCommandQueue", context, device, std::uint64_t{0});
  handle buffer = opencl.make("clCreateBuffer", context, read_and_write, sizeof squares, nullptr);
  handle program = opencl.make("clCreateProgramWithSource", context, 1U, &source, nullptr);
  opencl.must("clBuildProgram", program, 1U, &device, "", nullptr, nullptr);
  handle kernel = opencl.make("clCreateKernel", program, "squares");
  opencl.must("clSetKernelArg", kernel, 0U, sizeof(handle), &buffer);
  opencl.must("clEnqueueNDRangeKernel", order, kernel, 1U, nullptr, &count, nullptr, 0U, nullptr,
              nullptr);
  opencl.must("clEnqueueReadBuffer", order, buffer, 1U, std::size_t{0}, sizeof squares,
              squares.data(), 0U, nullptr, nullptr);
  if (squares.back() != 63 * 63) throw std::runtime_error("the kernel's result is wrong");
  fmt::print("ran on {} {}\n", gpu ? "gpu" : "cpu", name.data());
}

}  // namespace

void do_driver_task(const std::string& task) {
  if (task == "cuda") return list_cuda_cards();
  const driver_library opencl("libOpenCL.so.1");
  if (task == "opencl") return list_opencl_platforms(opencl);
  run_opencl_kernel(opencl, platforms_of(opencl).at(std::stoul(task.substr(task.find(':') + 1))));
}

}  // namespace bkma::cli::doctor
