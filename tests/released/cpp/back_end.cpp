// The calls that tie bkma to a program in CUDA, HIP or SYCL. Under other compilers, only the
// operator runs.
#include "check.hpp"

#if defined(SYCL_LANGUAGE_VERSION) || defined(__ADAPTIVECPP__)
#define RELEASED_SYCL
#elif defined(__CUDACC__)
#include <bkma/backend/cuda/queue.hpp>
#endif

namespace released {

/// It takes `x` from (8, 0, 0, 0) to (4, 2, 0, 2), and from there to (3, 2, 1, 2).
inline bkma::plan smoothing(const bkma::queue& queue, double* x) {
  const auto smooth = BKMA_LAMBDA(bkma::line<double> old, bkma::index i) {
    return (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
  };
  return bkma::make_plan(queue, bkma::lines(bkma::view(x, {4}), 0),
                         bkma::map_step(smooth, bkma::periodic));
}

#if defined(RELEASED_SYCL)

inline void check_own_calls(const bkma::queue& named) {
  sycl::queue callers(bkma::sycl_queue_of(named).get_device());
  const bkma::queue queue = bkma::sycl_queue(callers);
  CHECK(queue.backend() == bkma::backend::sycl);
  CHECK(bkma::sycl_queue_of(queue).get_context() == callers.get_context());
  auto* x = sycl::malloc_device<double>(4, callers);
  values host{8, 0, 0, 0};
  const bkma::plan smooth = smoothing(queue, x);
  const sycl::event smoothed = bkma::submit(smooth, {callers.copy(host.data(), x, 4)});
  callers.copy(x, host.data(), 4, smoothed).wait();
  CHECK(near(host, {4, 2, 0, 2}));

  bkma::depend_on(queue, {callers.copy(host.data(), x, 4)});
  smooth.run();
  callers.copy(x, host.data(), 4, bkma::sycl_event(queue)).wait();
  CHECK(near(host, {3, 2, 1, 2}));
  sycl::free(x, callers);
}

#elif defined(__HIP__)

inline void check_own_calls(const bkma::queue& named) {
  hipStream_t stream = nullptr;
  CHECK(hipStreamCreate(&stream) == hipSuccess);
  for (const bkma::queue& queue : {bkma::hip_queue(stream, 0), bkma::hip_queue(stream, named)}) {
    CHECK(queue.backend() == bkma::backend::hip && bkma::hip_stream(queue) == stream);
    bkma::array<double> x = array_of(queue, {8, 0, 0, 0});
    smoothing(queue, x.data()).run();
    CHECK(holds(x, {4, 2, 0, 2}));
  }
  CHECK(hipStreamDestroy(stream) == hipSuccess);
}

#elif defined(__CUDACC__)

inline void check_own_calls(const bkma::queue& named) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream) == cudaSuccess);
  for (const bkma::queue& queue : {bkma::cuda_queue(stream, 0), bkma::cuda_queue(stream, named)}) {
    CHECK(queue.backend() == bkma::backend::cuda && bkma::cuda_stream(queue) == stream);
    bkma::array<double> x = array_of(queue, {8, 0, 0, 0});
    const bkma::plan smooth = smoothing(queue, x.data());
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    smooth.run();
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    CHECK(cudaGraphInstantiate(&ready, graph, 0) == cudaSuccess);
    for (int k = 0; k < 2; ++k) CHECK(cudaGraphLaunch(ready, stream) == cudaSuccess);
    CHECK(holds(x, {3, 2, 1, 2}));
    CHECK(cudaGraphExecDestroy(ready) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess);
  }
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}

#else

inline void check_own_calls(const bkma::queue& named) {
  CHECK(named.backend() == bkma::backend::omp);
}

#endif

/// In host_part.cpp, which the host's compiler builds.
values run_twice(const bkma::plan& plan, const bkma::array<double>& x);

}  // namespace released

int main(int count, char** arguments) {
  using namespace released;
  const auto open = [](const char* device) { return bkma::queue(device); };
  return run_checks(count, arguments, open, [](const bkma::queue& queue) {
    bkma::array<double> x = array_of(queue, {8, 0, 0, 0});
    CHECK(near(run_twice(smoothing(queue, x.data()), x), {3, 2, 1, 2}));
    if (queue.backend() != bkma::backend::cpu) check_own_calls(queue);
  });
}
