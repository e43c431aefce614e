// compare FOLDER REFERENCES: generated processes against MadGraph, as C++ and on each OpenCL
// device. Compile with `-include NAME.hpp` for each, and `-DBKMA_PROCESSES=NAME,NAME...`.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120

#include "../reference_points.hpp"

#include <processes/param_card.hpp>

#include <CL/opencl.hpp>

#include <filesystem>
#include <iostream>
#include <span>

namespace {

using std::filesystem::path;

std::vector<cl::Device> devices_with_fp64() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0) all.push_back(device);
    }
  }
  return all;
}

std::vector<double> evaluate_on(const cl::Device& device, const path& source,
                                std::span<const double> constants, const reference_points& points) {
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  std::ifstream file(source);
  const cl::Program program(context, std::string(std::istreambuf_iterator<char>(file), {}));
  program.build("-Werror");
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> kernel(program,
                                                               source.stem().string() + "_points");
  std::vector<double> results(points.size());
  const cl::Buffer output(context, CL_MEM_WRITE_ONLY, results.size() * sizeof(double));
  kernel(cl::EnqueueArgs(queue, cl::NDRange(results.size()), cl::NDRange(1)),
         cl::Buffer(queue, constants.begin(), constants.end(), true),
         cl::Buffer(queue, points.momenta().begin(), points.momenta().end(), true), output);
  cl::copy(queue, output, results.begin(), results.end());
  return results;
}

/// Prints the name, the largest relative error and where it ran.
template <class Process>
void compare(const path& folder, const path& references) {
  const std::string name = Process::name();
  for (const std::string card : {"varied", "default"}) {
    const path file = references / card / (name + ".txt");
    if (card == "default" && !exists(file)) continue;
    const reference_points points(file, Process::particles);
    const Process process(card == "default"
                              ? bkma::mem::param_card()
                              : bkma::mem::param_card::read(references / "varied_card.dat"));
    std::cout << name << '\t' << points.worst_error(points.evaluate(process)) << "\tC++\n";
    for (const cl::Device& device : devices_with_fp64()) {
      const auto results = evaluate_on(device, folder / (name + ".cl"), process.k, points);
      const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
      std::cout << name << '\t' << points.worst_error(results) << '\t'
                << platform.getInfo<CL_PLATFORM_NAME>() << '\n';
    }
  }
}

template <class... Processes>
void compare_all(const path& folder, const path& references) {
  (compare<Processes>(folder, references), ...);
}

}  // namespace

int main(int count, char** arguments) try {
  using namespace bkma::mem;
  if (count != 3) throw std::runtime_error("usage: compare FOLDER REFERENCES");
  compare_all<BKMA_PROCESSES>(arguments[1], arguments[2]);
  return 0;
} catch (const cl::BuildError& failure) {
  for (const auto& [device, log] : failure.getBuildLog()) std::cerr << log << '\n';
  return 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
