// Times launches and CLBlast's matrix products on the default OpenCL device, by the host's clock.
// Prints them as clpeak does: a heading with the unit, then `name : value`.
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120

#include <CL/opencl.hpp>

#include <clblast.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>

namespace {

template <class Action>
double median_seconds(int trials, const Action& action) {
  std::vector<double> times;
  for (int trial = 0; trial < trials + trials / 4; ++trial) {
    const auto began = std::chrono::steady_clock::now();
    action();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
  const auto warm = times.end() - trials;
  std::nth_element(warm, warm + trials / 2, times.end());
  return warm[trials / 2];
}

void time_launches() {
  const cl::CommandQueue plain = cl::CommandQueue::getDefault();
  const cl::CommandQueue profiled(CL_QUEUE_PROFILING_ENABLE);
  cl::Kernel kernel(cl::Program("kernel void count(global int* n) { ++*n; }", true), "count");
  int counted = 0;
  const cl::Buffer counter(CL_MEM_COPY_HOST_PTR, sizeof counted, &counted);
  kernel.setArg(0, counter);
  int launched = 0;
  const auto launch = [&](const cl::CommandQueue& on, int count, bool observed) {
    for (int i = 0; i < count; ++i, ++launched) {
      cl::Event done;
      on.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, nullptr, observed ? &done : nullptr);
    }
    on.finish();
  };
  const auto row = [&](const char* name, const cl::CommandQueue& on, int count, bool observed) {
    const double seconds = median_seconds(20000 / count, [&] { launch(on, count, observed); });
    std::cout << name << " : " << 1e6 * seconds / count << '\n';
  };
  std::cout << "Launch (us)\n";
  row("and finish", plain, 1, false);
  row("profiled, and finish", profiled, 1, true);
  row("each of 500", plain, 500, false);
  row("each of 500 with events", plain, 500, true);
  plain.enqueueReadBuffer(counter, CL_TRUE, 0, sizeof counted, &counted);
  if (counted != launched) throw std::runtime_error("some launches did not run");
}

template <class T>
void time_product(const char* name, std::size_t n) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<T> a(n * n);
  std::vector<T> b(n * n);
  std::vector<T> c(n * n);
  const auto draw = [&] { return std::uniform_real_distribution<T>()(random); };
  std::ranges::generate(a, draw);
  std::ranges::generate(b, draw);
  cl::CommandQueue queue = cl::CommandQueue::getDefault();
  const auto on_device = [&](auto& values) {
    return cl::Buffer(queue, values.begin(), values.end(), false);
  };
  const std::array buffers{on_device(a), on_device(b), on_device(c)};
  const double seconds = median_seconds(12, [&] {
    using clblast::Transpose;
    if (clblast::Gemm<T>(clblast::Layout::kRowMajor, Transpose::kNo, Transpose::kNo, n, n, n, 1,
                         buffers[0](), 0, n, buffers[1](), 0, n, 0, buffers[2](), 0, n,
                         &queue()) != clblast::StatusCode::kSuccess)
      throw std::runtime_error("CLBlast failed");
    queue.finish();
  });
  cl::copy(queue, buffers[2], c.begin(), c.end());
  for (int sample = 0; sample < 200; ++sample) {
    const std::size_t at = random() % c.size();
    long double exact = 0;
    for (std::size_t k = 0; k < n; ++k) exact += 1.L * a[at / n * n + k] * b[k * n + at % n];
    if (!(std::abs(c[at] / exact - 1) < 200 * std::numeric_limits<T>::epsilon()))
      throw std::runtime_error("a product is wrong");
  }
  std::cout << name << ' ' << n << " : " << 2e-9 * n * n * n / seconds << '\n';
}

}  // namespace

int main() try {
  time_launches();
  std::cout << "CLBlast (GFLOPS)\n";
  for (const std::size_t n : {512, 2048, 4096}) {
    time_product<float>("SGEMM", n);
    time_product<double>("DGEMM", n);
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bkma-opencl-speed: " << failure.what() << '\n';
  return 1;
}
