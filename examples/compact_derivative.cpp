// Lele's sixth-order compact first derivative: a stencil and a banded solve, in one pass.
#include "check.hpp"

#include <numbers>

/// The right-hand side for cells of width h. The first and last two rows are of lower order, and
/// read no point outside the line.
struct closed_differences {
  static constexpr bkma::index reach = 2;
  double h;

  BKMA_FN double operator()(auto f, bkma::index i) const {
    const bkma::index last = f.size() - 1;
    if (i == 0) return (-2.5 * f[i] + 2 * f[i + 1] + 0.5 * f[i + 2]) / h;
    if (i == last) return (2.5 * f[i] - 2 * f[i - 1] - 0.5 * f[i - 2]) / h;
    if (i == 1 || i == last - 1) return 0.75 * (f[i + 1] - f[i - 1]) / h;
    return (7. / 9 * (f[i + 1] - f[i - 1]) + 1. / 36 * (f[i + 2] - f[i - 2])) / h;
  }
};

namespace {

int on_a_ring(const bkma::queue& queue) {
  constexpr bkma::index n = 256;
  const double h = 2 * std::numbers::pi / n;
  std::vector<double> sines;
  std::vector<double> cosines;
  for (int i = 0; i < n; ++i) {
    sines.push_back(std::sin(i * h));
    cosines.push_back(std::cos(i * h));
  }
  bkma::array<double> f(queue, {n}, sines);

  const double near = 7 / (9 * h);
  const double far = 1 / (36 * h);
  bkma::run(queue, bkma::lines(f, 0),
            bkma::map_step(bkma::stencil(-far, -near, 0.0, near, far), bkma::periodic),
            bkma::solve_banded{.ab = {1. / 3, 1, 1. / 3}, .periodic = true});

  return check(queue, f.to_vector(), cosines);
}

/// The closure rows are exact for a cubic.
int between_walls(const bkma::queue& queue) {
  bkma::array<double> f(queue, {6}, std::vector<double>{0, 1, 8, 27, 64, 125});
  const std::vector<double> diagonals{0,    2,      1. / 4, 1. / 3, 1. / 3, 1. / 4,  // above
                                      1,    1,      1,      1,      1,      1,       //
                                      0.25, 1. / 3, 1. / 3, 1. / 4, 2,      0};      // below
  bkma::run(queue, bkma::lines(f, 0), bkma::map_step(closed_differences{1}, bkma::nearest),
            bkma::solve_banded{.ab = {diagonals, {3, 6}}});
  return check(queue, f.to_vector(), {0, 3, 12, 27, 48, 75});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return on_a_ring(queue) + between_walls(queue);
}
