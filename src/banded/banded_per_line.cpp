// Lists the passes for lines that each have their own banded matrix.
#include "../common/reshape.hpp"
#include "solve_any_band.hpp"
#include "solve_in_order.hpp"

namespace bkma::detail {
namespace {

template <class T>
line_walk<T> walk_for(const recipe& passes, walk_items work) {
  const index state_values = work.chunk_bytes / work.element_bytes;
  return {passes.cut(work), work.length, state_values};
}

/// The later pass's walk gets the same table, as this one has done with it by then.
template <int Band, class Source, class T>
void add_solve_from(recipe& passes, line_bands<T>& bands, index columns, line_walk<T>& later) {
  using solver = solve_in_order<T, Band, Source>;
  constexpr index bytes = sizeof(T);
  line_walk<T> walk = walk_for<T>(
      passes, {bands.count, bands.layout.size, columns, bytes, Source::row_values * bytes,
               bytes * Band * solver::terms, solver::granule});
  walk.saved = later.saved =
      passes.table<T>({greater(walk.saved_values(), later.saved_values())}).data();
  bands.unsafe = passes.table<std::uint8_t>({bands.count}).data();
  passes.add(items(walk.cut.items), minor_step(solver{bands, walk},
                                               scratch<T>((walk.cut.chunk + 2 * Band) *
                                                          Source::row_values * walk.cut.width),
                                               scratch<typename solver::line_start>(walk.cut.width),
                                               scratch<real_of<T>>(walk.cut.width)));
}

template <int Band, class T>
void add_solve_in_order(recipe& passes, line_bands<T>& bands, index columns, line_walk<T>& later) {
  if (passes.suits<rows_through_scratch<T, Band>>())
    return add_solve_from<Band, rows_through_scratch<T, Band>>(passes, bands, columns, later);
  add_solve_from<Band, rows_from_arrays<T, Band>>(passes, bands, columns, later);
}

/// Solves the lines that an earlier pass marked as unsafe, or all lines if there was no such pass.
template <template <class> class Window, class T>
void add_solve_with_exchanges(recipe& passes, const line_bands<T>& bands, const line_walk<T>& walk,
                              const window_shape& shape) {
  const solve_any_band<T, Window> op{bands, walk, shape};
  const auto held = scratch<T>(walk.cut.width * op.line_pitch);
  if (bands.unsafe == nullptr) return passes.add(items(walk.cut.items), minor_step(op, held));
  passes.follow(walk.cut.items, op, held);
}

}  // namespace

template <class T>
void add_band_solve_per_line(recipe& passes, const line_set<T>& lines, const band_layout& layout,
                             const band_sides<view<const T>>& stored,
                             const std::optional<view<index>>& singular_rows) {
  const lines_in_memory_order order(lines.output(), lines.axis());
  line_bands<T> bands{
      layout,
      {order.table(stored.below), order.table(stored.main), order.table(stored.above)},
      order.table(lines.input()),
      order.table(lines.output()),
      singular_rows ? order.table(*singular_rows) : line_table<index>(),
      lines.output().size() / layout.size,
      nullptr};
  constexpr window_shape small{small_window<T>::lower(), small_window<T>::width()};
  const int band = greater(layout.lower, layout.upper);
  const bool is_small = (layout.periodic ? 2 * band : band) <= small.lower;
  const window_shape shape = is_small ? small : window_for(layout);
  constexpr index bytes = sizeof(T);
  line_walk<T> walk =
      walk_for<T>(passes, {bands.count, layout.size + shape.lower, order.columns(), bytes,
                           (shape.width + 1) * bytes, shape.values() * bytes});
  if (layout.periodic || band > widest_swept_band<T>) {
    walk.saved = passes.table<T>({walk.saved_values()}).data();
  } else if (band <= 2) {
    add_solve_in_order<2>(passes, bands, order.columns(), walk);
  } else {
    add_solve_in_order<widest_swept_band<T>>(passes, bands, order.columns(), walk);
  }
  if (is_small) return add_solve_with_exchanges<small_window>(passes, bands, walk, shape);
  add_solve_with_exchanges<band_window>(passes, bands, walk, shape);
}

#define BKMA_COMPILE_BANDS_PER_LINE(T)                                                   \
  template void add_band_solve_per_line(recipe&, const line_set<T>&, const band_layout&, \
                                        const band_sides<view<const T>>&,                \
                                        const std::optional<view<index>>&)

BKMA_COMPILE_BANDS_PER_LINE(double);
BKMA_COMPILE_BANDS_PER_LINE(float);
BKMA_COMPILE_BANDS_PER_LINE(complex<double>);
BKMA_COMPILE_BANDS_PER_LINE(complex<float>);

}  // namespace bkma::detail
