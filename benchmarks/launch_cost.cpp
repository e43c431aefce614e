// What a reused plan costs the host, beside a bare launch of an empty kernel. A latency row.
#include "measure/random_data.hpp"

#include <bkma/bkma.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>

namespace {

__global__ void do_nothing() {}

/// Few enough calls at a time that the driver's queue never fills.
double microseconds_a_call(const bkma::queue& on, const std::function<void()>& call) {
  constexpr int calls = 200;
  std::vector<double> samples(101);
  for (double& sample : samples) {
    on.wait();
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; ++k) call();
    sample = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
                 .count() /
             calls;
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

}  // namespace

int main() try {
  const bkma::queue gpu("cuda");
  bkma::array<double> f(gpu, {8, 64});
  bkma::array<double> shifts(gpu, {8, 1});
  bkma::bench::fill(gpu, f.data(), f.size(), {1, 0.5, 1.5});
  bkma::bench::fill(gpu, shifts.data(), shifts.size(), {2, -4, 4});
  const bkma::shift step{shifts, bkma::interpolation::lagrange, 5};
  const bkma::plan plan = bkma::make_plan(gpu, bkma::lines(f, 1), step);
  cudaStream_t stream = bkma::cuda_stream(gpu);
  std::cout << gpu.name() << ", microseconds a call\n";
  std::cout << "bare launch:    "
            << microseconds_a_call(gpu, [&] { do_nothing<<<1, 64, 0, stream>>>(); }) << '\n';
  std::cout << "reused plan:    " << microseconds_a_call(gpu, [&] { plan.run(); }) << '\n';
  std::cout << "planned afresh: "
            << microseconds_a_call(gpu, [&] { bkma::run(gpu, bkma::lines(f, 1), step); }) << '\n';
  gpu.wait();
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
