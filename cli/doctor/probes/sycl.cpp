// The default queue takes a GPU if it can, and else the CPU, with no warning.
#include <cstdio>
#include <sycl/sycl.hpp>

int main() try {
  sycl::queue queue{sycl::property::queue::in_order()};
  int* on_device = sycl::malloc_device<int>(64, queue);
  int found[64] = {};
  queue.parallel_for(sycl::range<1>(64),
                     [=](sycl::id<1> i) { on_device[i[0]] = static_cast<int>(i[0] * i[0]); });
  queue.memcpy(found, on_device, sizeof found).wait_and_throw();
  if (found[63] != 63 * 63) throw std::runtime_error("the kernel's result is wrong");
  const sycl::device device = queue.get_device();
  std::printf("ran on %s %s\n", device.is_gpu() ? "gpu" : "cpu",
              device.get_info<sycl::info::device::name>().c_str());
} catch (const std::exception& failure) {
  std::printf("error: %s\n", failure.what());
  return 1;
}
