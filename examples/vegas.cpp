// vegas: the volumes of three balls in four dimensions, each with its own grid.
#include <bkma/bkma.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

struct ball {
  BKMA_FN double operator()(const double* x, bkma::index item) const {
    const double squares = x[0] * x[0] + x[1] * x[1] + x[2] * x[2] + x[3] * x[3];
    return squares < radii[item] * radii[item] ? 16 : 0;
  }
  // Optional: a ball gets the same random numbers wherever it stands in the batch.
  BKMA_FN bkma::index key(bkma::index item) const { return std::lround(1000 * radii[item]); }
  const double* radii;
};

int main() {
  const bkma::queue queue;
  const bkma::array<double> radii(queue, {3}, std::vector{0.4, 0.7, 1.0});
  bkma::array<bkma::vegas_result> volumes(queue, {3});
  bkma::vegas<4>(queue, ball{radii.data()}, volumes, {.points = 20000});

  const std::vector<bkma::vegas_result> found = volumes.to_vector();
  bool right = true;
  for (std::size_t k = 0; const double radius : radii.to_vector()) {
    const double exact = std::pow(std::numbers::pi * radius * radius, 2) / 2;
    std::printf("%.4f +- %.4f, and exactly %.4f\n", found[k].value, found[k].error, exact);
    right = right && std::abs(found[k++].value / exact - 1) < 0.02;
  }
  return right ? 0 : 1;
}
