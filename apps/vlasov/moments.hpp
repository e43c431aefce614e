// Integrals over velocity. A reduce sums each piece of a position's velocities, in the pass that
// streams them, and a small kernel then adds the pieces up.
#pragma once

#include "decomposition.hpp"

#include <bkma/array.hpp>
#include <bkma/core/point_table.hpp>

#include <cmath>

namespace vlasov {

/// Of f, vx f, vy f, v^2 f, f^2 and f log2 f, beside the least f.
struct moments {
  BKMA_FN static moments none() { return {0, 0, 0, 0, 0, 0, HUGE_VAL}; }

  BKMA_FN moments operator+(const moments& other) const {
    return {density + other.density,
            flux_x + other.flux_x,
            flux_y + other.flux_y,
            squared_speed + other.squared_speed,
            squared_f + other.squared_f,
            f_log_f + other.f_log_f,
            other.least < least ? other.least : least};
  }

  double density;
  double flux_x;
  double flux_y;
  double squared_speed;
  double squared_f;
  double f_log_f;
  double least;
};

struct alignas(16) velocity {
  double x;
  double y;
  double squared;
};

/// Logarithms to base 2 from a table and a cubic. std::log would take longer than the rest of a
/// step, on a GPU as on a CPU.
struct quick_logarithm {
  struct alignas(16) entry {
    double inverse;
    double logarithm;
  };

  static constexpr unsigned table_bits = 8;
  /// For the middles of equal parts of the numbers from 1 to 2.
  static std::vector<entry> make_table();

  /// To within 1e-11 for a positive number, and finite for any other.
  BKMA_FN double operator()(double value) const {
    constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52U) - 1;
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    // These set the exponent's bits to those of 1, and to those of 2^52 with the old ones below.
    const double factor = __builtin_bit_cast(double, (bits & fraction_bits) | 0x3ff0000000000000U);
    const double exponent =
        __builtin_bit_cast(double, bits >> 52U | 0x4330000000000000U) - (0x1p52 + 1023);
    const entry& near = table[(bits & fraction_bits) >> (52 - table_bits)];
    const double rest = factor * near.inverse - 1;
    return exponent + (near.logarithm + rest * (series[0] + rest * (series[1] + rest * series[2])));
  }

  const entry* table;
  /// A GPU reads members as it uses them, where it would build constants anew for each point.
  double series[3] = {std::numbers::log2e, -std::numbers::log2e / 2, std::numbers::log2e / 3};
};

/// Velocities count from the piece's first, so that all pieces share one table.
struct sum_piece {
  BKMA_FN moments start() const { return moments::none(); }

  BKMA_FN void step(moments& sums, double f, index i) const {
    const velocity& v = table[i];
    sums = sums + moments{f, v.x * f, v.y * f, v.squared * f, f * f, (f > 0 ? f : 0) * log2(f), f};
  }

  BKMA_FN moments combine(const moments& first, const moments& second) const {
    return first + second;
  }
  BKMA_FN void finish(const moments& sums, moments& result) const { result = sums; }

  bkma::point_table<velocity> table;
  quick_logarithm log2;
};

class piece_sums {
 public:
  piece_sums(const bkma::queue& on, const plasma_case& run, const species& kind, const box& own);

  static index bytes_for(const plasma_case& run, const box& own);

  /// The number of pieces of a position's velocities, and their length.
  bkma::dims pieces() const { return {origins_.size(), offsets_.size()}; }
  sum_piece step() const { return {{offsets_.data()}, {logarithms_.data()}}; }
  /// Where the reduce leaves the sums, with the shape (x, y, pieces).
  bkma::view<moments> results();

  /// Turns them into `integrals`.
  void add_up();
  /// On the device: for each of the box's positions, over the box's velocities.
  const moments* integrals() const { return integrals_.data(); }

 private:
  piece_sums(const bkma::queue& on, const species& kind, const box& own, index length);

  bkma::queue queue_;
  double cell_;
  bkma::array<quick_logarithm::entry> logarithms_;
  bkma::array<velocity> offsets_;
  bkma::array<velocity> origins_;
  /// Of shape (x, pieces, y), so that neighbouring threads read and write neighbouring sums.
  bkma::array<moments> of_pieces_;
  bkma::array<moments> integrals_;
};

}  // namespace vlasov
