// Integrals over velocity, at each position.
#pragma once

#include "phase_block.hpp"

#include <bkma/array.hpp>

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

/// The moments at each of a box's positions, over the box's velocities.
class box_moments {
 public:
  box_moments(const species& kind, const phase_block& values);

  static index bytes_for(const box& own) { return own.positions() * index{sizeof(moments)}; }

  /// Takes one pass, which only reads the distribution.
  void measure() const { plan_.run(); }
  /// On the device.
  const moments* integrals() const { return integrals_.data(); }

 private:
  bkma::array<moments> integrals_;
  bkma::plan plan_;
};

}  // namespace vlasov
