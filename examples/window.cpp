// map with `prepare` and a window: moves each row by its own amount, interpolating linearly.
#include "check.hpp"

struct linear_shift {
  static constexpr bkma::index width = 2;

  struct on_line {
    bkma::index offset;
    double fraction;
    BKMA_FN double operator()(auto window, bkma::index /*i*/) const {
      return (1 - fraction) * window[0] + fraction * window[1];
    }
  };

  BKMA_FN on_line prepare(bkma::line_info /*line*/, double shift) const {
    const double whole = std::floor(-shift);
    return {static_cast<bkma::index>(whole), -shift - whole};
  }
};

int main() {
  const bkma::queue queue;
  bkma::array<double> f(queue, {2, 3}, std::vector<double>{1, 2, 3, 4, 8, 12});
  const bkma::array<double> shifts(queue, {2}, std::vector<double>{1, -0.25});

  bkma::map(queue, bkma::lines(f, 1), linear_shift{}, bkma::constant(0), bkma::per_line(shifts));

  return check(queue, f.to_vector(), {0, 1, 2, 5, 9, 9});
}
