// Chooses the solver for lines with their own matrices, and sizes its items.
#include "partitioned_solve.hpp"
#include "reshape.hpp"
#include "thomas_solve.hpp"

#include <numeric>

namespace bkma::detail {
namespace {

/// Two such items share a large card's multiprocessor, and leave it 60 KB of level 1 cache. Loads
/// in flight are held there, and the next size up leaves half as much.
constexpr index solve_item_bytes = 96 * tuning::kib;

template <class T, bool Bordered>
void add_partitioned(recipe& passes, const line_set<T>& lines, line_systems<T, Bordered> systems,
                     bool strided) {
  using op = partitioned_solve<T, Bordered>;
  const index pieces = divide_up(systems.inner, piece_rows);
  const index line_bytes = pieces * index{piece_rows * sizeof(typename op::row)};
  const index fitting = passes.item_bytes(solve_item_bytes) / line_bytes;
  const index sector = tuning::gpu::sector_bytes / index{sizeof(T)};
  const index width = systems.width = lesser(
      systems.lines,
      clamped<index>(gpu::power_of_two_below(fitting), strided && fitting < 2 ? sector : 1, 64));
  passes.limit_slots(width * line_bytes, lines);
  passes.add(
      items(divide_up(systems.lines, width)),
      for_each_step(op{systems, pieces}, scratch<typename op::row>(width * pieces * piece_rows),
                    scratch<typename op::border>(Bordered ? width : 0)));
}

template <class T, bool Bordered>
void add_thomas(recipe& passes, const line_set<T>& lines, line_systems<T, Bordered> systems,
                bool strided) {
  using op = thomas_solve<T, Bordered>;
  const device_limits& limits = passes.on().limits();
  const index line_bytes = (op::planes * systems.inner + 1) * index{sizeof(T)};
  const index share = divide_up(systems.lines, limits.units);
  // Strided rows should be long, and contiguous lines need only fill a few vectors. Lines too long
  // for the cache still fill one, if that is a small part of them.
  const index fitting = gpu::power_of_two_below(limits.cache_bytes / line_bytes);
  const auto wanted = clamped<index>(fitting, share >= 256 ? 8 : 1, strided ? 256 : 32);
  const index width = systems.width = lesser(wanted, share);
  // The planes are spaced, so as not to share cache sets.
  const index plane = width * systems.inner + 8;
  passes.limit_slots(width * line_bytes, lines);
  passes.add(items(divide_up(systems.lines, width)),
             for_each_step(op{systems}, scratch<T>(op::planes * plane), scratch<bool>(width)));
}

template <bool Bordered, class T>
void add_items(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
               const std::optional<view<std::int32_t>>& failed) {
  const view<T>& output = lines.output();
  const int axis = lines.axis();
  const index length = output.shape()[axis];
  // Lines are numbered in the order of memory, so that an item's are neighbours.
  const auto distance = [&](int a) {
    return output.shape()[a] > 1 ? std::abs(output.strides()[a]) : largest_index;
  };
  std::vector<int> order(static_cast<std::size_t>(output.rank()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, distance);
  const auto place = static_cast<int>(std::ranges::find(order, axis) - order.begin());
  const auto table = [&](const auto& array) { return line_table(permuted(array, order), place); };

  const line_systems<T, Bordered> systems{table(terms.lower),
                                          table(terms.diag),
                                          table(terms.upper),
                                          table(lines.input()),
                                          table(output),
                                          failed ? table(*failed) : line_table<std::int32_t>(),

                                          output.size() / length,
                                          Bordered ? length - 1 : length,
                                          terms.periodic && length == 1,
                                          pivot_test<T>(length)};
  const bool strided = order.back() != axis;
  if (passes.has_solo_teams()) return add_thomas(passes, lines, systems, strided);
  add_partitioned(passes, lines, systems, strided);
}

}  // namespace

template <class T>
void add_per_line_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                        const std::optional<view<std::int32_t>>& failed) {
  if (terms.periodic && lines.input().shape()[lines.axis()] > 1)
    return add_items<true>(passes, lines, terms, failed);
  add_items<false>(passes, lines, terms, failed);
}

template void add_per_line_solve(recipe&, const line_set<double>&, const tridiagonal_terms<double>&,
                                 const std::optional<view<std::int32_t>>&);
template void add_per_line_solve(recipe&, const line_set<float>&, const tridiagonal_terms<float>&,
                                 const std::optional<view<std::int32_t>>&);

}  // namespace bkma::detail
