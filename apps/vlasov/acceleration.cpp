#include "acceleration.hpp"

#include "kick.hpp"

namespace vlasov {
namespace {

/// A longer shift empties the line all the same, and would only need wider halos.
double longest_shift(const axis& along) { return static_cast<double>(along.points) + 8; }

/// In a magnetic field, a line's shift depends on its other velocity too.
bkma::dims shape_of_shifts(const plasma_case& run, const box& own, int along) {
  bkma::dims shape = own.shape();
  shape[along] = 1;
  if (run.magnetic_field == 0) shape[vx_axis] = shape[vy_axis] = 1;
  return shape;
}

struct find_shifts {
  BKMA_FN void operator()(index line) const {
    const pair here = field[own.number_of(line / other.points)];
    const double speed = other.first + static_cast<double>(line % other.points) * other.spacing;
    const double cells = (tilt * speed + push * (along_vx ? here.x : here.y)) / spacing;
    shifts[line] = cells < -longest ? -longest : (cells > longest ? longest : cells);
  }

  const pair* field;
  position_block own;
  bool along_vx;
  /// The box's velocities on the other axis, as far as the shifts depend on them.
  axis other;
  double tilt;
  double push;
  double spacing;
  double longest;
  double* shifts;
};

}  // namespace

acceleration::acceleration(const plasma_case& run, const species& kind, const phase_block& values)
    : run_(run),
      kind_(kind),
      values_(values),
      shifts_{bkma::array<double>(values.on, shape_of_shifts(run, values.place, vx_axis)),
              bkma::array<double>(values.on, shape_of_shifts(run, values.place, vy_axis))} {
  plan_for({});
}

index acceleration::bytes_for(const plasma_case& run, const box& own) {
  index count = 0;
  for (const int along : {vx_axis, vy_axis})
    count += bkma::view<double>(nullptr, shape_of_shifts(run, own, along)).size();
  return count * index{sizeof(double)};
}

void acceleration::plan_for(const std::array<double, 2>& largest_shifts) {
  line_update updates[2];
  for (std::size_t k = 0; k < 2; ++k) {
    const bool is_split = values_.splits(vx_axis + static_cast<int>(k));
    // Just short of the next whole cell, which needs the same halos.
    planned_shifts_[k] =
        is_split ? std::max(planned_shifts_[k], std::floor(largest_shifts[k] + 0.002) + 0.999)
                 : HUGE_VAL;
    updates[k].shift = bkma::shift{
        .by = shifts_[k],
        .method = run_.splines ? bkma::interpolation::spline : bkma::interpolation::lagrange,
        .degree = run_.degree,
        .outside = bkma::constant(0),
        .max_shift = planned_shifts_[k],
        .prefilter = false};
    // A line's cubic B-spline coefficients solve this system. Taking those beyond the edge to be
    // zero is stable.
    if (run_.splines)
      updates[k].solve = {.lower = 1. / 6, .diag = 4. / 6, .upper = 1. / 6, .check = false};
  }
  plans_.clear();
  plans_ = values_.plan_along_velocities(updates[0], updates[1]);
  if (kick(run_, kind_, 0).turns)
    plans_.push_back(values_.splits(vx_axis) ? plans_[0] : values_.plan_along(vx_axis, updates[0]));
}

void acceleration::run(const electric_field& field, double duration) {
  const kick change(run_, kind_, duration);
  const bool is_split = values_.splits(vx_axis) || values_.splits(vy_axis);
  const pair strongest = is_split ? field.strongest() : pair{};
  std::array<double, 2> largest{};
  for (std::size_t k = 0; k < static_cast<std::size_t>(run_.dims); ++k) {
    const bool along_vx = k == 0;
    const axis& along = along_vx ? kind_.vx : kind_.vy;
    const axis& other = along_vx ? kind_.vy : kind_.vx;
    const block held = values_.place.on[along_vx ? vy_axis : vx_axis];
    const double tilt = along_vx ? change.tilt_x : change.tilt_y;
    const double push = along_vx ? change.push_x : change.push_y;
    const axis rows{run_.magnetic_field == 0 ? 1 : held.count, other.at(held.first), other.spacing};
    for_each_index(values_.on, shifts_[k].size(),
                   find_shifts{field.felt(), positions_of(values_.place, run_), along_vx, rows,
                               tilt, push, along.spacing, longest_shift(along), shifts_[k].data()});
    const double bound =
        std::abs(tilt * other.first) + std::abs(push) * (along_vx ? strongest.x : strongest.y);
    largest[k] = std::fmin(bound / along.spacing, longest_shift(along));
  }
  if (largest[0] > planned_shifts_[0] || largest[1] > planned_shifts_[1]) plan_for(largest);
  run_all(plans_);
}

}  // namespace vlasov
