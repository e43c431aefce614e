// The rate of vegas for one integral and for many, with the same number of points in all.
#include <bkma/bkma.hpp>

#include <chrono>
#include <cstdio>

namespace vegas_benchmark {

struct peak {
  BKMA_FN double operator()(const double* x, bkma::index /*item*/) const {
    double squares = 0;
    for (int d = 0; d < 6; ++d) squares += (x[d] - 0.5) * (x[d] - 0.5);
    return std::exp(-20 * squares);
  }
};

}  // namespace vegas_benchmark

int main(int argc, char** argv) try {
  const bkma::queue queue(argc > 1 ? argv[1] : "auto");
  const bkma::index all_points = bkma::index{1} << (queue.limits().gpu ? 25 : 19);
  const double exact = std::pow(std::sqrt(std::acos(-1.0) / 20) * std::erf(std::sqrt(5.0)), 6);
  std::printf("%s, a Gaussian in 6 dimensions\n", queue.name().c_str());
  for (bkma::index batch = 1; all_points / batch >= 4096; batch *= 16) {
    bkma::array<bkma::vegas_result> results(queue, {batch});
    const bkma::vegas_options options{.points = all_points / batch};
    double best = HUGE_VAL;
    for (int repeat = 0; repeat < 3; ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      bkma::vegas<6>(queue, vegas_benchmark::peak{}, results, options);
      queue.wait();
      best = std::min(
          best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    const bkma::vegas_result first = results.to_vector()[0];
    if (!(std::abs(first.value - exact) < 5 * first.error))
      throw std::runtime_error("a result is wrong");
    std::printf("%5ld integrals of %9ld points: %.3g points a second\n", batch, options.points,
                static_cast<double>(all_points * (options.warm_up + options.iterations)) / best);
  }
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
