// The optional members of a map's operator, as docs/maps.md explains them.
#include "check.hpp"

/// Interpolates between the two points of a window.
struct between {
  bkma::index offset;
  double fraction;
  BKMA_FN double operator()(auto window, bkma::index /*i*/) const {
    return (1 - fraction) * window[0] + fraction * window[1];
  }
};

/// Finds the value that lies `shift` points back.
BKMA_FN between source_of(double shift) {
  const double whole = std::floor(-shift);
  return {static_cast<bkma::index>(whole), -shift - whole};
}

struct shift_each_line {
  static constexpr bkma::index width = 2;
  BKMA_FN between prepare(bkma::line_info /*line*/, double shift) const { return source_of(shift); }
};

struct shift_each_point {
  static constexpr bkma::index width = 2;
  bkma::index reach;  // the largest shift, plus 1
  BKMA_FN between at(bkma::index /*i*/, double shift) const { return source_of(shift); }
};

struct weighted {
  bkma::index width;
  bkma::index offset;
  bkma::index reach;
  const double* weights;
  BKMA_FN double weight(bkma::index k) const { return weights[k]; }
};

struct layer : weighted {
  bkma::tap_spacing spacing;
  double bias;
  bool squashes;

  BKMA_FN double start() const { return bias; }
  BKMA_FN double finish(double sum) const { return squashes ? std::tanh(sum) : sum; }

  BKMA_FN void choose_finish(const auto& use) const {
    if (squashes) return use([](double sum) { return std::tanh(sum); });
    use([](double sum) { return sum; });
  }
};

struct sliding_range {
  bkma::index width;
  bkma::index offset;
  bkma::index reach;

  struct bounds {
    double low;
    double high;
  };

  BKMA_FN bounds start() const { return {HUGE_VAL, -HUGE_VAL}; }
  BKMA_FN bounds summarise(double x) const { return {x, x}; }
  BKMA_FN bounds combine(bounds first, bounds second) const {
    return {std::fmin(first.low, second.low), std::fmax(first.high, second.high)};
  }
  BKMA_FN double finish(bounds window) const { return window.high - window.low; }
};

struct tone_curve {
  static constexpr bkma::index reach = 0;
  bkma::lookup_table<double> table;
  BKMA_FN double operator()(auto old, bkma::index i) const {
    return table[static_cast<bkma::index>(old[i])];
  }
};

namespace {

int shift_lines(const bkma::queue& queue) {
  bkma::array<double> f(queue, {2, 3}, std::vector<double>{1, 2, 3, 4, 8, 12});
  const bkma::array<double> shifts(queue, {2}, std::vector<double>{1, -0.25});
  bkma::map(queue, bkma::lines(f, 1), shift_each_line{}, bkma::constant(0), bkma::per_line(shifts));
  // f is now {0, 1, 2} and {5, 9, 9}.

  return check(queue, f.to_vector(), {0, 1, 2, 5, 9, 9});
}

int shift_points(const bkma::queue& queue) {
  bkma::array<double> f(queue, {4}, std::vector<double>{10, 20, 30, 40});
  const bkma::array<double> shifts(queue, {4}, std::vector<double>{1, 0.5, 0, -1});
  bkma::map(queue, bkma::lines(f, 0), shift_each_point{.reach = 2}, bkma::periodic,
            bkma::per_point(shifts));
  // f is now {40, 15, 30, 10}.

  return check(queue, f.to_vector(), {40, 15, 30, 10});
}

int weigh(const bkma::queue& queue) {
  const bkma::array<double> weights(queue, {2}, std::vector<double>{-1, 1});
  bkma::array<double> f(queue, {4}, std::vector<double>{1, 4, 9, 16});
  const weighted difference{.width = 2, .offset = -1, .reach = 1, .weights = weights.data()};
  bkma::map(queue, bkma::lines(f, 0), difference, bkma::constant(0));
  // f is now {1, 3, 5, 7}.

  const weighted three_wide{.width = 3, .offset = -2, .reach = 2, .weights = weights.data()};
  const layer dilated{three_wide, bkma::tap_spacing{2}, -3, true};
  bkma::map(queue, bkma::lines(f, 0), dilated, bkma::constant(0));
  // f[i] is now tanh(-3 - old[i - 2] + old[i]).

  return check(queue, f.to_vector(), {std::tanh(-2), 0, std::tanh(1), std::tanh(1)});
}

int find_ranges(const bkma::queue& queue) {
  bkma::array<double> f(queue, {5}, std::vector<double>{1, 5, 2, 2, 9});
  bkma::map(queue, bkma::lines(f, 0), sliding_range{.width = 3, .offset = -1, .reach = 1},
            bkma::nearest);
  // f is now {4, 4, 3, 7, 7}.

  return check(queue, f.to_vector(), {4, 4, 3, 7, 7});
}

int look_up(const bkma::queue& queue) {
  const bkma::array<double> tones(queue, {3}, std::vector<double>{0, 0.7, 1});
  bkma::array<double> f(queue, {4}, std::vector<double>{2, 0, 1, 1});
  bkma::map(queue, bkma::lines(f, 0), tone_curve{{tones.data(), tones.size()}}, bkma::nearest);
  // f is now {1, 0, 0.7, 0.7}.

  return check(queue, f.to_vector(), {1, 0, 0.7, 0.7});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return shift_lines(queue) + shift_points(queue) + weigh(queue) + find_ranges(queue) +
         look_up(queue);
}
