// Differentiates tables of sines in place, along a strided axis, and times that.
#include <bkma/bkma.hpp>

#include <chrono>
#include <cmath>
#include <iostream>
#include <numbers>

struct sine {
  double step;
  BKMA_FN double operator()(auto /*old*/, bkma::index i) const {
    return std::sin(step * static_cast<double>(i));
  }
};

struct derivative {
  static constexpr bkma::index reach = 1;
  double step;
  BKMA_FN double operator()(auto old, bkma::index i) const {
    return (old[i + 1] - old[i - 1]) * (0.5 / step);
  }
};

int main() {
  const bkma::index n = 512;
  const double step = 2 * std::numbers::pi / n;

  const bkma::queue queue;
  bkma::array<double> f(queue, {256, n, 512});
  bkma::map(queue, bkma::lines(f, 1), sine{step}, bkma::periodic);
  bkma::map(queue, bkma::lines(f, 1), derivative{step}, bkma::periodic);

  const double slope_at_zero = f.to_vector()[0];
  const int repeats = 8;
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < repeats; ++k)
    bkma::map(queue, bkma::lines(f, 1), derivative{step}, bkma::periodic);
  queue.wait();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << queue.name() << ": cos(0) = " << slope_at_zero << ", at "
            << 16e-9 * repeats * static_cast<double>(f.size()) / time.count() << " GB/s\n";
  return std::abs(slope_at_zero - std::sin(step) / step) < 1e-12 ? 0 : 1;
}
