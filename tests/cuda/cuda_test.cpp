// What only a real CUDA device can show.
#include "../pattern/operators.hpp"

BKMA_DEVICE_SUITE(cuda_test);

namespace cuda_operators {

using bkma::index;
using shared_operators::running_sum;

struct add_one_to_previous {
  static constexpr index reach = 1;
  BKMA_FN double operator()(auto old, index i) const { return old[i - 1] + 1; }
};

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
  bkma::detail::cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
                            "create a stream");
  return {stream, cudaStreamDestroy};
}

const bkma::plan_options each_schedule[] = {
    {.schedule = bkma::schedule::tiled},
    {.schedule = bkma::schedule::streamed, .chunk = 256, .segments = 4},
    {.schedule = bkma::schedule::spilled}};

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

TEST_P(cuda_test, memory_on_the_wrong_side_is_refused) {
  std::vector<double> host{1, 2, 3};
  expect_error(bkma::error_kind::invalid_argument, "the array is host memory", [&] {
    bkma::map(queue(), bkma::lines(host, 0), add_one_to_previous{}, bkma::periodic);
  });
  EXPECT_EQ(host, (std::vector<double>{1, 2, 3}));
  bkma::array<double> x(queue(), {3}, host);
  expect_error(bkma::error_kind::invalid_argument, "is in GPU memory", [&] {
    bkma::map(bkma::queue("cpu"), bkma::lines(x, 0), add_one_to_previous{}, bkma::periodic);
  });
  EXPECT_EQ(x.to_vector(), host);
}

struct fill_by_line {
  static constexpr index reach = 0;
  struct on_line {
    BKMA_FN float operator()(auto /*old*/, index /*i*/) const { return value; }
    float value;
  };
  BKMA_FN on_line prepare(bkma::line_info line) const {
    return {static_cast<float>(1 + line.number() % 7)};
  }
};

struct previous {
  BKMA_FN float operator()(auto old, index i) const { return old[i - 1]; }
};

struct count_wrong {
  BKMA_FN void operator()(auto& team, bkma::span<float> line, int& wrong) const {
    const index value = 1 + team.line().number() % 7;
    const int count = team.sum(line.size(), [&](index i) {
      return line[i] == static_cast<float>(value * (i == 0 ? line.size() : i)) ? 0 : 1;
    });
    team.once([&] { wrong = count; });
  }
};

// It needs 18 GB, so it runs only with --gtest_also_run_disabled_tests.
TEST_P(cuda_test, DISABLED_arrays_pass_two_to_the_32_elements) {
  for (const int axis : {2, 1}) {
    const bkma::dims shape = axis == 2 ? bkma::dims{270000, 4, 4096} : bkma::dims{1, 4096, 1080000};
    bkma::array<float> x(queue(), shape);
    bkma::array<int> wrong(queue(), {shape[0], shape[3 - axis]});
    bkma::map(queue(), bkma::lines(x, axis), fill_by_line{}, bkma::periodic);
    bkma::sweep(queue(), bkma::lines(x, axis), running_sum<float>{}, bkma::forward);
    bkma::map(queue(), bkma::lines(x, axis), previous{}, bkma::periodic);
    bkma::for_each(queue(), bkma::lines(x, axis), count_wrong{}, bkma::line_output(wrong));
    EXPECT_EQ(std::ranges::count(wrong.to_vector(), 0), 1080000) << "axis " << axis;
    // Read without the library's own arithmetic: the last line ended at 4096 (1 + j mod 7).
    float moved_to_front = 0;
    ASSERT_EQ(cudaMemcpy(&moved_to_front, x.data() + x.size() - 1 - 4095 * x.strides()[axis],
                         sizeof(float), cudaMemcpyDefault),
              cudaSuccess);
    EXPECT_EQ(moved_to_front, 4096 * (1 + 1079999 % 7));
  }
}

}  // namespace cuda_operators
