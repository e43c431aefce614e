#include "phase_block.hpp"

#include <bkma/bkma.hpp>

namespace vlasov {

void line_update::add_to(bkma::recipe& recipe, const bkma::line_set<double>& lines) const {
  if (solve && shift) {
    recipe.add(lines, *solve, *shift);
  } else if (solve) {
    recipe.add(lines, *solve);
  } else if (shift) {
    recipe.add(lines, *shift);
  }
}

bkma::plan phase_block::plan_along(int along, const line_update& update) const {
  if (splits(along)) return split->plan_along(along, f, update);
  return bkma::make_plan(on, bkma::lines(f, along), update);
}

plans phase_block::plan_along_velocities(const line_update& along_vx,
                                         const line_update& along_vy) const {
  if (dims == 1) return {plan_along(vx_axis, along_vx)};
  if (splits(vx_axis) || splits(vy_axis))
    return {plan_along(vx_axis, along_vx), plan_along(vy_axis, along_vy)};
  return {bkma::make_plan(on, bkma::lines(f, vx_axis), along_vx, bkma::along(vy_axis, along_vy))};
}

}  // namespace vlasov
