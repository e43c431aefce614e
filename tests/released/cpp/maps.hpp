// Each form of operator that `map` takes.
#pragma once

#include "check.hpp"

namespace released {

struct second_neighbours {
  BKMA_FN double operator()(auto old, bkma::index i) const { return old[i - 2] + 10 * old[i + 2]; }
  bkma::index reach = 2;
};

inline void check_boundaries(const bkma::queue& queue) {
  const auto with = [&](auto boundary) {
    bkma::array<double> f = array_of(queue, {1, 2, 3, 4, 5});
    bkma::map(queue, bkma::lines(f, 0), second_neighbours{}, boundary);
    return f;
  };
  CHECK(holds(with(bkma::periodic), {34, 45, 51, 12, 23}));
  CHECK(holds(with(bkma::nearest), {31, 41, 51, 52, 53}));
  CHECK(holds(with(bkma::reflect), {32, 41, 51, 52, 43}));
  CHECK(holds(with(bkma::mirror), {33, 42, 51, 42, 33}));
  CHECK(holds(with(bkma::constant(7)), {37, 47, 51, 72, 73}));

  // A broken reach is reported, unless the schedule gives the right values all the same.
  bkma::array<double> f = array_of(queue, {1, 2, 3, 4, 5});
  const auto broken = error_of([&] {
    bkma::map(queue, bkma::lines(f, 0), second_neighbours{1}, bkma::periodic);
    queue.wait();
  });
  CHECK(broken ? broken == bkma::error_kind::broken_reach : holds(f, {34, 45, 51, 12, 23}));
}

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
    // Intel's OpenCL run time for CPUs miscompiles a plain negation here.
    const double from = 0 - shift;
    const double whole = std::floor(from);
    return {static_cast<bkma::index>(whole), from - whole};
  }
};

struct gather {
  static constexpr bkma::index width = 1;
  static constexpr bkma::index reach = bkma::unbounded;

  struct on_point {
    bkma::index offset;
    BKMA_FN double operator()(auto window, bkma::index /*i*/) const { return window[0]; }
  };

  BKMA_FN on_point at(bkma::index i, int source) const { return {source - i}; }
};

/// Twice the sum of 100 and the weighted points from i - 1 on.
struct weighted_sum {
  struct on_line {
    bkma::index offset;
    const double* weights;
    BKMA_FN double start() const { return 100; }
    BKMA_FN double weight(bkma::index k) const { return weights[k]; }
    BKMA_FN double finish(double sum) const { return 2 * sum; }
  };

  BKMA_FN on_line prepare(bkma::line_info /*line*/, bkma::span<const double> weights) const {
    return {-1, &weights[0]};
  }

  bkma::index width;
  bkma::index reach;
};

inline void check_windows(const bkma::queue& queue) {
  const values rows{1, 2, 3, 4, 5, 6, 7, 8};
  bkma::array<double> f(queue, {2, 4}, rows);
  const bkma::array<double> shifts = array_of(queue, {0.25, -1});
  bkma::map(queue, bkma::lines(f, 1), linear_shift{}, bkma::constant(0), bkma::per_line(shifts));
  CHECK(holds(f, {0.75, 1.75, 2.75, 3.75, 6, 7, 8, 0}));

  f.copy_from(rows);
  const bkma::array<int> sources(queue, {4}, std::vector<int>{3, 0, 0, 6});
  bkma::map(queue, bkma::lines(f, -1), gather{}, bkma::periodic, bkma::per_point(sources));
  CHECK(holds(f, {4, 1, 1, 3, 8, 5, 5, 7}));

  f.copy_from(rows);
  const bkma::array<double> weights(queue, {2, 3}, values{1, 0, 2, 0, 3, 0});
  bkma::map(queue, bkma::lines(f, 1), weighted_sum{3, 1}, bkma::nearest, bkma::whole_line(weights));
  CHECK(holds(f, {210, 214, 220, 222, 230, 236, 242, 248}));
}

/// Writes what it knows of each line as digits, and keeps the old values, scaled, in an output.
struct describe_line {
  static constexpr bkma::index reach = 0;

  struct on_line {
    double digits;
    BKMA_FN double operator()(auto old, bkma::index i, float scale, double& kept) const {
      kept = scale * old[i];
      return digits;
    }
  };

  BKMA_FN on_line prepare(bkma::line_info line) const {
    return {static_cast<double>(1000 * line.size() + 100 * line.number() + 10 * line.coordinate(0) +
                                line.coordinate(2))};
  }
};

inline void check_line_info_and_point_operands(const bkma::queue& queue) {
  bkma::array<double> f(queue, {2, 2, 2}, values{1, 2, 3, 4, 5, 6, 7, 8});
  bkma::array<double> kept(queue, {2, 2, 2});
  const bkma::array<float> scales(queue, {2, 1}, std::vector<float>{1, -2});
  bkma::map(queue, bkma::lines(f, 1), describe_line{}, bkma::nearest, bkma::per_point(scales),
            bkma::point_output(kept));
  CHECK(holds(f, {2000, 2101, 2000, 2101, 2210, 2311, 2210, 2311}));
  CHECK(holds(kept, {1, 2, -6, -8, 5, 6, -14, -16}));
}

inline void check_short_maps(const bkma::queue& queue) {
  bkma::array<double> f = array_of(queue, {8, 0, 4, 0});
  const double step = 1;
  const auto reversed = BKMA_LAMBDA(bkma::line<double> old, bkma::index i) {
    return old[old.size() - 1 - i] + step;
  };
  bkma::map(queue, bkma::lines(f, 0), reversed, bkma::periodic);
  CHECK(holds(f, {1, 5, 1, 9}));

  bkma::map(queue, bkma::lines(f, 0), bkma::stencil(1., 0., -2.), bkma::periodic);
  CHECK(holds(f, {-1, -1, -13, -1}));

  const bkma::array<double> shifts = array_of(queue, {0.25});
  const auto nudge = BKMA_LAMBDA(double s) { return bkma::taps<double, 2>{-1, {s, 1 - s}}; };
  bkma::map(queue, bkma::lines(f, 0), bkma::filter<2>(nudge), bkma::periodic,
            bkma::per_line(shifts));
  CHECK(holds(f, {-1, -1, -10, -4}));
  bkma::map(queue, bkma::lines(f, 0), bkma::filter<2>(nudge, 1), bkma::periodic,
            bkma::per_line(shifts));
  CHECK(holds(f, {-1.75, -1, -7.75, -5.5}));
}

inline void check_lagrange(const bkma::queue& queue) {
  // Half way between points, the cubic's weights are -1, 9, 9 and -1 sixteenths.
  bkma::array<double> f = array_of(queue, {0, 0, 16, 0, 0, 0});
  const bkma::array<double> half = array_of(queue, {0.5});
  const bkma::lagrange_per_line<double, 3> cubic{bkma::lagrange_reach(3, 0.5)};
  bkma::run(queue, bkma::lines(f, 0), bkma::map_step(cubic, bkma::periodic, bkma::per_line(half)));
  CHECK(holds(f, {0, -1, 9, 9, -1, 0}));

  const bkma::array<double> each = array_of(queue, {-2, 0, 0.5, 0, 1, 1.5});
  const bkma::lagrange_per_point<double, 1> linear{bkma::lagrange_reach(1, 2)};
  bkma::run(queue, bkma::lines(f, 0),
            bkma::map_step(linear, bkma::periodic, bkma::per_point(each)));
  CHECK(holds(f, {9, -1, 4, 9, 9, 4}));
}

}  // namespace released
