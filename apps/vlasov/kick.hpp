#pragma once

#include "plasma_case.hpp"

#include <bkma/core/config.hpp>

#include <cmath>

namespace vlasov {

/// What the fields do to a species' velocities in some time: dv/dt = (E + v x B) charge / mass. It
/// is exact as three shears, of which the last is the first again:
///
///     vx += tilt_x vy + push_x Ex,    vy += tilt_y vx + push_y Ey
///
/// With no magnetic field there are no tilts, and the first shear does the last one's work too.
struct kick {
  kick(const plasma_case& run, const species& kind, double duration)
      : turns(run.magnetic_field != 0 && kind.charge != 0),
        push_x(duration * kind.charge / kind.mass),
        push_y(push_x) {
    if (!turns) return;
    const double angle = push_x * run.magnetic_field;
    tilt_x = std::tan(angle / 2);
    tilt_y = -std::sin(angle);
    push_x = tilt_x / run.magnetic_field;
    push_y = -tilt_y / run.magnetic_field;
  }

  /// Changes a velocity. The flux of a density changes as a velocity does in that many fields.
  BKMA_FN void apply(double& vx, double& vy, double field_x, double field_y) const {
    vx += tilt_x * vy + push_x * field_x;
    vy += tilt_y * vx + push_y * field_y;
    if (turns) vx += tilt_x * vy + push_x * field_x;
  }

  bool turns;
  double push_x;
  double push_y;
  double tilt_x = 0;
  double tilt_y = 0;
};

}  // namespace vlasov
