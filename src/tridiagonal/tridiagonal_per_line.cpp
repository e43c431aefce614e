// The solvers for lines with their own matrices.
#include "../common/reshape.hpp"
#include "partitioned_solve.hpp"
#include "thomas_solve.hpp"

#include <algorithm>
#include <numeric>

namespace bkma::detail {
namespace {

template <class T, bool Bordered>
void add_partitioned(recipe& passes, line_systems<T, Bordered> systems, bool interleaved) {
  using op = partitioned_solve<T, Bordered>;
  const index pieces = divide_up(systems.inner, piece_rows);
  const index line_bytes = pieces * index{piece_rows * sizeof(typename op::row)};
  const index width = systems.width =
      passes.lines_per_item(line_items{systems.lines, line_bytes, sizeof(T), interleaved});
  passes.add(
      items(divide_up(systems.lines, width)),
      for_each_step(op{systems, pieces}, scratch<typename op::row>(width * pieces * piece_rows),
                    scratch<typename op::border>(Bordered ? width : 0)));
}

template <class T, bool Bordered>
void add_thomas(recipe& passes, line_systems<T, Bordered> systems, bool interleaved) {
  using op = thomas_solve<T, Bordered>;
  const index line_bytes = (op::planes * systems.inner + 1) * index{sizeof(T)};
  const index width = systems.width =
      passes.lines_per_item(line_items{systems.lines, line_bytes, sizeof(T), interleaved});
  // The planes are spaced, so as not to share cache sets.
  const index plane = width * systems.inner + 8;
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
  const bool interleaved = order.back() != axis;
  if (passes.suits<thomas_solve<T, Bordered>>()) return add_thomas(passes, systems, interleaved);
  add_partitioned(passes, systems, interleaved);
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
