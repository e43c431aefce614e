// Sizes the items of the partitioned solve.
#include "partitioned_solve.hpp"
#include "reshape.hpp"

#include <numeric>

namespace bkma::detail {
namespace {

/// Two such items share a large card's multiprocessor.
constexpr index solve_item_bytes = 110 * tuning::kib;

template <bool Bordered, class T>
void add_items(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
               const std::optional<view<std::int32_t>>& failed) {
  const view<T>& output = lines.output();
  const int axis = lines.axis();
  const index length = output.shape()[axis];
  const index count = output.size() / length;
  // Lines are numbered in the order of memory, so that an item's are neighbours.
  const auto distance = [&](int a) {
    return output.shape()[a] > 1 ? std::abs(output.strides()[a]) : largest_index;
  };
  std::vector<int> order(static_cast<std::size_t>(output.rank()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, distance);
  const auto place = static_cast<int>(std::ranges::find(order, axis) - order.begin());
  const auto table = [&](const auto& array) { return line_table(permuted(array, order), place); };

  using op = partitioned_solve<T, Bordered>;
  const index inner = Bordered ? length - 1 : length;
  const index pieces = divide_up(inner, piece_rows);
  const index line_bytes = pieces * index{piece_rows * sizeof(typename op::row) + sizeof(T)} +
                           index{sizeof(system_line<T>)};
  const bool strided = order.back() != axis;
  const index fitting = passes.item_bytes(solve_item_bytes) / line_bytes;
  const index sector = tuning::gpu::sector_bytes / index{sizeof(T)};
  const index width = lesser(count, clamped<index>(gpu::power_of_two_below(fitting),
                                                   strided && fitting < 2 ? sector : 1, 64));
  passes.limit_slots(width * line_bytes, lines);
  passes.add(
      items(divide_up(count, width)),
      for_each_step(
          op{table(terms.lower),
             table(terms.diag),
             table(terms.upper),
             table(lines.input()),
             table(output),
             failed ? table(*failed) : line_table<std::int32_t>(),
             {terms.lower.strides()[axis], terms.diag.strides()[axis], terms.upper.strides()[axis],
              lines.input().strides()[axis], output.strides()[axis]},
             count,
             inner,
             pieces,
             terms.periodic && length == 1},
          scratch<system_line<T>>(width), scratch<typename op::row>(width * pieces * piece_rows),
          scratch<T>(width * pieces)));
}

}  // namespace

template <class T>
void add_partitioned_solve(recipe& passes, const line_set<T>& lines,
                           const tridiagonal_terms<T>& terms,
                           const std::optional<view<std::int32_t>>& failed) {
  if (terms.periodic && lines.input().shape()[lines.axis()] > 1)
    return add_items<true>(passes, lines, terms, failed);
  add_items<false>(passes, lines, terms, failed);
}

template void add_partitioned_solve(recipe&, const line_set<double>&,
                                    const tridiagonal_terms<double>&,
                                    const std::optional<view<std::int32_t>>&);
template void add_partitioned_solve(recipe&, const line_set<float>&,
                                    const tridiagonal_terms<float>&,
                                    const std::optional<view<std::int32_t>>&);

}  // namespace bkma::detail
