// The solvers for lines with their own matrices.
#include "../common/reshape.hpp"
#include "join_segments.hpp"
#include "partitioned_solve.hpp"
#include "thomas_solve.hpp"

namespace bkma::detail {
namespace {

/// Long lines that need row exchanges take turns at a scratch, whose size is a fraction of the
/// array's. A turn is slow, so the scratch of a small array may still be this large.
constexpr index least_spare_bytes = index{64} << 20;
/// The joints that an item of `join_segments` should have, to keep a wide team busy.
constexpr index joints_in_item = 1024;

/// One pass of a solver through all the segments.
template <class T>
void add_solver(recipe& passes, const line_systems<T>& systems, const line_items& work,
                const line_cut& cut) {
  const auto all = items(systems.groups.value() * systems.segments);
  if (passes.suits<thomas_solve<T>>()) {
    // The planes are spaced, so as not to share cache sets.
    const index plane = cut.width * (cut.chunk + thomas_solve<T>::extra_rows) + 16;
    return passes.add(
        all, for_each_step(thomas_solve<T>{systems}, scratch<T>(plane_of::all_terms * plane),
                           scratch<run_ends<T>>(cut.width)));
  }
  const bool staged = work.columns == 1;
  const piece_layout layout =
      staged ? piece_layout::line_by_line(cut, sizeof(T))
             : piece_layout::side_by_side(cut, systems.task == solve_task::condense_segments);
  passes.add(all, for_each_step(partitioned_solve<T>{systems, layout, staged, cut.members},
                                scratch<T>(work.point_bytes / work.element_bytes * layout.plane)));
}

template <class T>
void add_segmented_solve(recipe& passes, line_systems<T> systems, const line_items& work,
                         const line_cut& cut) {
  systems.table = passes.table<T>({plane_of::row_terms, 2, systems.segments, systems.lines}).data();
  systems.task = solve_task::condense_segments;
  add_solver(passes, systems, work, cut);
  const index joined = gpu::power_of_two_below(greater(
      joints_in_item / systems.segments, lesser<index>(systems.lines / joints_in_item, 32)));
  passes.follow(divide_up(systems.lines, joined), join_segments<T>{systems, joined});
  systems.task = solve_task::finish_segments;
  add_solver(passes, systems, work, cut);

  const index spare = systems.spare_terms() * systems.length;
  const index array_bytes = systems.lines * systems.length * index{sizeof(T)};
  const index room = lesser(greater(array_bytes / tuning::items::slots_in_array, least_spare_bytes),
                            passes.options().scratch_budget / 2);
  const index at_once = lesser(systems.lines, room / (spare * index{sizeof(T)}));
  const line_shares shares = passes.share(greater<index>(at_once, 1), 0);
  passes.follow(shares.items, solve_unsafe_lines<T>{systems, shares},
                scratch<T>(shares.width * spare));
}

}  // namespace

template <class T>
void add_per_line_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                        const std::optional<view<std::int32_t>>& failed) {
  const view<T>& output = lines.output();
  const int axis = lines.axis();
  const index length = output.shape()[axis];
  const lines_in_memory_order order(output, axis);
  const auto table = [&](const auto& array) { return order.table(array); };
  const index count = output.size() / length;
  const index columns = order.columns();

  // Only a solver that copies its terms keeps the diagonal. Exchanges on a ring need that room too.
  const bool copies = columns == 1 || passes.suits<thomas_solve<T>>();
  const index planes = copies || terms.periodic ? plane_of::all_terms : plane_of::row_terms;
  const line_items work{
      count, length, columns, sizeof(T), planes * index{sizeof(T)}, sizeof(condensed_run<T>)};
  const line_cut cut = passes.cut(work);
  const line_systems<T> systems{
      .terms = {table(lines.input()), table(terms.lower), table(terms.upper), table(terms.diag)},
      .solution = table(output),
      .failed = failed ? table(*failed) : line_table<std::int32_t>(),
      .lines = count,
      .length = length,
      .periodic = terms.periodic,
      .pivots = pivot_test<T>(length),
      .width = cut.width,
      .chunk = cut.chunk,
      .groups = divide_up(count, cut.width),
      .segments = divide_up(length, cut.chunk)};
  if (systems.segments == 1) return add_solver(passes, systems, work, cut);
  add_segmented_solve(passes, systems, work, cut);
}

template void add_per_line_solve(recipe&, const line_set<double>&, const tridiagonal_terms<double>&,
                                 const std::optional<view<std::int32_t>>&);
template void add_per_line_solve(recipe&, const line_set<float>&, const tridiagonal_terms<float>&,
                                 const std::optional<view<std::int32_t>>&);

}  // namespace bkma::detail
