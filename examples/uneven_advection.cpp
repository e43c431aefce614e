// Semi-Lagrangian advection on an uneven grid. The values are those of a cubic, which a cubic
// spline moves exactly.
#include "check.hpp"

struct foot {
  double dt;
  BKMA_FN double operator()(double x, bkma::index /*i*/, double speed) const {
    return x - speed * dt;
  }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> f(queue, {2, 5}, std::vector<double>{0, 1, 8, 64, 125, 0, 1, 8, 64, 125});
  const bkma::array<double> speeds(queue, {2}, std::vector<double>{2, -4});

  const bkma::spline cubic{.grid = {0, 1, 2, 4, 5}, .degree = 3};
  const bkma::plan advect = bkma::make_plan(
      queue, bkma::lines(f, 1), bkma::interpolate_at(cubic, foot{0.5}, bkma::per_line(speeds)));
  advect.run();

  bkma::array<double> sampled(queue, {2, 2});
  bkma::run(queue, bkma::lines(f, sampled, 1), bkma::interpolate{cubic, {0.5, 3}});

  return check(queue, f.to_vector(), {-1, 0, 1, 27, 64, 8, 27, 64, 216, 343}) +
         check(queue, sampled.to_vector(), {-0.125, 8, 15.625, 125});
}
