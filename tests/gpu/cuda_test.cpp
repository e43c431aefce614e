// What only a real CUDA device can show.
#include "operators.hpp"

#include <thread>

BKMA_DEVICE_SUITE(cuda_test);

namespace cuda_operators {

using gpu_operators::add_one_to_previous;
using gpu_operators::each_schedule;

__global__ void slow_fill(double* x, int count, double value) {
  for (const long long start = clock64(); clock64() - start < 50'000;) {
  }
  for (int k = static_cast<int>(threadIdx.x); k < count; k += static_cast<int>(blockDim.x))
    x[k] = value + k;
}

__global__ void add_up(const double* x, int count, double* total) {
  double sum = 0;
  for (int k = static_cast<int>(threadIdx.x); k < count; k += static_cast<int>(blockDim.x))
    sum += x[k];
  atomicAdd(total, sum);
}

std::shared_ptr<CUstream_st> side_stream() {
  cudaStream_t stream = nullptr;
  bkma::detail::cuda::check<bkma::detail::cuda::runtime>(
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

TEST_P(cuda_test, work_is_ordered_on_the_callers_stream) {
  constexpr int count = 4096;
  constexpr int rounds = 1000;
  const auto stream = side_stream();
  const bkma::queue side = bkma::cuda_queue(stream.get());
  bkma::array<double> x(side, {2, count / 2});
  bkma::array<double> totals(side, {rounds}, std::vector<double>(rounds));
  for (int round = 0; round < rounds; ++round) {
    slow_fill<<<1, 256, 0, stream.get()>>>(x.data(), count, round);
    bkma::make_plan(side, bkma::lines(x, 1), each_schedule[round % 3],
                    bkma::map_step(add_one_to_previous{}, bkma::periodic))
        .run();
    add_up<<<1, 256, 0, stream.get()>>>(x.data(), count, totals.data() + round);
  }
  const std::vector<double> found = totals.to_vector();
  for (int round = 0; round < rounds; ++round)
    ASSERT_EQ(found[round], count * (round + 1.0) + count * (count - 1) / 2.0) << round;
}

TEST_P(cuda_test, a_captured_plan_replayed_three_times_equals_three_runs) {
  const auto stream = side_stream();
  const bkma::queue side = bkma::cuda_queue(stream.get());
  for (const bkma::plan_options& options : each_schedule) {
    std::vector<double> values(2048);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<double>(k * k % 101);
    bkma::array<double> x(side, {2048}, values);
    const bkma::plan plan = bkma::make_plan(side, bkma::lines(x, 0), options,
                                            bkma::map_step(add_one_to_previous{}, bkma::periodic));
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
    plan.run();
    ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    for (int k = 0; k < 3; ++k) ASSERT_EQ(cudaGraphLaunch(replay, stream.get()), cudaSuccess);
    std::ranges::rotate(values, values.end() - 3);
    for (double& value : values) value += 3;
    EXPECT_TRUE(x.to_vector() == values) << to_string(options.schedule);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
}

// A machine with one card never leaves it, so this enters it from a thread that has no context yet.
TEST_P(cuda_test, a_visit_through_the_driver_serves_the_runtime) {
  bkma::array<double> x(queue(), {256}, std::vector<double>(256));
  std::thread([&] {
    const bkma::detail::cuda::visit entered(-1, 0);
    EXPECT_TRUE(entered.succeeded());
    slow_fill<<<1, 256>>>(x.data(), 256, 7);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }).join();
  EXPECT_EQ(x.to_vector()[255], 7 + 255);
}

}  // namespace cuda_operators
