// Blurs images along both axes and sums their rows, in one pass through memory.
#include "check.hpp"

struct row_sum {
  BKMA_FN double start() const { return 0; }
  BKMA_FN void step(double& sum, double x, bkma::index /*i*/) const { sum += x; }
  BKMA_FN double combine(double first, double second) const { return first + second; }
  BKMA_FN void finish(double sum, double& result) const { result = sum; }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> images(queue, {1000, 64, 64});
  std::vector<double> pixels(static_cast<std::size_t>(images.size()));
  pixels[64 + 1] = 16;
  images.copy_from(pixels);
  bkma::array<double> sums(queue, {1000, 64});

  const auto blur = bkma::map_step(bkma::stencil(0.25, 0.5, 0.25), bkma::nearest);
  const auto sum = bkma::reduce_step(row_sum{}, bkma::line_output(sums));
  bkma::run(queue, bkma::lines(images, 1), blur, bkma::along(2, blur, sum));

  std::vector<double> found = sums.to_vector();
  found.resize(4);
  return check(queue, found, {4, 8, 4, 0});
}
