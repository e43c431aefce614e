#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120

#include <gtest/gtest.h>
#include <CL/opencl.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <random>
#include <thread>

using bytes = std::vector<unsigned char>;
using events = std::vector<cl::Event>;

/// Its tests hold on a card and on the stand-in for one.
class opencl : public testing::Test {
 protected:
  cl::Program built(const std::string& source, const char* options = "") const {
    cl::Program program(context, source);
    try {
      program.build(options);
    } catch (const cl::BuildError& failure) {
      throw std::runtime_error(failure.getBuildLog().at(0).second);
    }
    return program;
  }

  cl::Program built_file(const std::string& name, const char* options = "") const {
    std::ifstream file(BKMA_TEST_KERNELS "/" + name);
    return built({std::istreambuf_iterator<char>(file), {}}, options);
  }

  template <class T>
  cl::Buffer buffer_of(std::vector<T> values) const {
    return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }

  template <class T = unsigned char>
  std::vector<T> contents(const cl::Buffer& buffer) const {
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  bytes random_bytes(std::size_t count) {
    bytes values(count);
    std::ranges::generate(values, std::ref(random));
    return values;
  }

  std::size_t below(std::size_t end) { return random() % end; }

  cl::Device device = cl::Device::getDefault();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
  std::mt19937_64 random{8};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// Its tests need kernels to run.
class on_a_card : public opencl {};

template <class... Arguments>
cl::Kernel kernel_with(const cl::Program& program, const char* name,
                       const Arguments&... arguments) {
  cl::Kernel kernel(program, name);
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
  return kernel;
}

template <class Action>
cl_int code_of(const Action& action) {
  try {
    action();
    return CL_SUCCESS;
  } catch (const cl::Error& failure) {
    return failure.err();
  }
}

#define EXPECT_CODE(code, ...) EXPECT_EQ(code_of([&] { __VA_ARGS__; }), code)

template <class Condition>
bool soon(const Condition& holds) {
  for (int tries = 0; tries < 10000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return holds();
}

inline cl_int status_of(const cl::Event& event) {
  return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}
