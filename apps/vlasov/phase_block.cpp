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

plans phase_block::plan_with_sums(int along, const line_update& update, piece_sums& sums) const {
  const bkma::view pieces(f.data(),
                          {f.shape()[0], f.shape()[1], sums.pieces()[0], sums.pieces()[1]});
  const auto sum = bkma::reduce_step(sums.step(), bkma::line_output(sums.results()));
  if (!splits(along))
    return {bkma::make_plan(on, bkma::lines(pieces, along), update, bkma::along(3, sum))};
  return {split->plan_along(along, pieces, update),
          bkma::make_plan(on, bkma::lines(pieces, 3), sum)};
}

}  // namespace vlasov
