// Steps that pass values to each other, a plan on new arrays, a reduce, and 8-bit pixels.
#include "check.hpp"

#include <cstdint>

struct find_flux {
  static constexpr bkma::index reach = 1;
  BKMA_FN double operator()(auto old, bkma::index i, double& flux) const {
    flux = (old[i] - old[i + 1]) / 4;  // from point i to point i + 1
    return old[i];
  }
};

struct apply_flux {
  static constexpr bkma::index reach = 0;
  BKMA_FN double operator()(auto old, bkma::index i, bkma::line<double> flux,
                            double& received) const {
    received += flux[i - 1];
    return old[i] + flux[i - 1] - flux[i];
  }
};

struct sum_of_squares {
  BKMA_FN double start() const { return 0; }
  BKMA_FN void step(double& sum, double x, bkma::index /*i*/) const { sum += x * x; }
  BKMA_FN double combine(double first, double second) const { return first + second; }
  BKMA_FN void finish(double sum, double& of_line, double& of_array) const {
    of_line = of_array = sum;
  }
};

namespace {

int diffuse_heat(const bkma::queue& queue) {
  bkma::array<double> heat(queue, {1, 4}, std::vector<double>{8, 0, 0, 0});
  bkma::array<double> received(queue, {1, 4}, std::vector<double>{1, 1, 1, 1});

  const bkma::point_scratch<double> flux;
  const bkma::plan diffuse = bkma::make_plan(
      queue, bkma::lines(heat, 1),
      bkma::map_step(find_flux{}, bkma::periodic, bkma::point_output(flux)),
      bkma::map_step(apply_flux{}, bkma::periodic, bkma::neighbours(flux, bkma::periodic),
                     bkma::point_update(received)));
  diffuse.run();

  bkma::array<double> other_heat(queue, {1, 4}, std::vector<double>{0, 0, 4, 0});
  bkma::array<double> other_received(queue, {1, 4}, std::vector<double>{0, 0, 0, 0});
  diffuse.run(bkma::lines(other_heat, 1), other_received);

  return check(queue, heat.to_vector(), {4, 2, 0, 2}) +
         check(queue, received.to_vector(), {-1, 3, 1, 1}) +
         check(queue, other_heat.to_vector(), {0, 1, 2, 1}) +
         check(queue, other_received.to_vector(), {0, 0, -1, 1});
}

int sum_squares(const bkma::queue& queue) {
  const bkma::array<double> x(queue, {2, 3}, std::vector<double>{1, 2, 2, 0, 3, 4});
  bkma::array<double> of_rows(queue, {2});  // gets 9 and 25
  bkma::array<double> total(queue, {1});    // gets 34
  bkma::reduce(queue, bkma::lines(x, 1), sum_of_squares{}, bkma::line_output(of_rows),
               bkma::line_sum(total));

  return check(queue, of_rows.to_vector(), {9, 25}) + check(queue, total.to_vector(), {34});
}

int sharpen_pixels(const bkma::queue& queue) {
  const bkma::array<std::int16_t> raw(queue, {5}, std::vector<std::int16_t>{10, 13, 200, 200, 201});
  bkma::array<std::uint8_t> pixels(queue, {5});
  // 8.5, -79, 293.5, 199.5 and 201.5 are stored as 8, 0, 255, 200 and 202.
  bkma::map(queue, bkma::working_in<float>(bkma::lines(raw, pixels, 0)),
            bkma::stencil(-0.5F, 2.0F, -0.5F), bkma::nearest);

  const std::vector<std::uint8_t> stored = pixels.to_vector();
  return check(queue, {stored.begin(), stored.end()}, {8, 0, 255, 200, 202});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return diffuse_heat(queue) + sum_squares(queue) + sharpen_pixels(queue);
}
