// bkma inside a SYCL program: on its queue and its memory, between its own commands.
#include "check.hpp"

int main() {
  sycl::queue callers;
  auto* x = sycl::malloc_device<double>(4, callers);
  std::vector<double> values{8, 0, 0, 0};

  const bkma::queue queue = bkma::sycl_queue(callers);
  const bkma::plan smooth =
      bkma::make_plan(queue, bkma::lines(bkma::view(x, {4}), 0),
                      bkma::map_step(bkma::stencil(0.25, 0.5, 0.25), bkma::periodic));
  const sycl::event loaded = callers.copy(values.data(), x, 4);
  const sycl::event smoothed = bkma::submit(smooth, {loaded});
  callers.copy(x, values.data(), 4, smoothed).wait();

  sycl::free(x, callers);
  return check(queue, values, {4, 2, 0, 2});
}
