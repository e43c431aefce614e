// overrun ITEMS: runs a kernel over that many items of a buffer that holds 256.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120

#include <CL/opencl.hpp>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: overrun ITEMS");
  const cl::Program program(R"(kernel void squares(global int* out) {
    const int i = get_global_id(0);
    out[i] = i * i;
  })");
  program.build();
  const cl::Buffer out(CL_MEM_WRITE_ONLY, 256 * sizeof(int));
  cl::KernelFunctor<cl::Buffer>(program, "squares")(cl::EnqueueArgs(std::stoul(arguments[1])), out)
      .wait();
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
