// Chooses how an array's part of a tile lies on chip, and how a group's threads copy it.
#pragma once

#include <bkma/kernel/gpu/arguments.hpp>
#include <bkma/runtime/planner/request.hpp>

#include <numeric>
#include <utility>

namespace bkma::detail::gpu {

/// An array as a tile's copies see it.
struct copied_array {
  index stored_bytes() const { return chosen(converted_bytes, element_bytes); }

  /// On chip, and in the array if that stores another type; else 0.
  index element_bytes;
  index converted_bytes;
  folded_strides strides;
  /// Empty if tiles may start anywhere, as for an operand, whose address the plan does not follow.
  std::optional<index> address;
  /// As `copy_pattern::end`.
  index end = 0;
};

/// The elements from an array's pointer to just past its highest one.
BKMA_DETAIL_RARE index end_of(const folded_strides& strides, const geometry& sizes) {
  const auto rise = [](index extent, index stride) {
    return greater<index>((extent - 1) * stride, 0);
  };
  index end = 1 + rise(sizes.length, strides.point) + rise(sizes.columns, strides.column);
  index outer_extent = sizes.slabs;
  for (int k = 0; k < strides.slab.inner_rank; ++k) {
    end += rise(strides.slab.inner_extents[k].value(), strides.slab.inner_strides[k]);
    outer_extent /= strides.slab.inner_extents[k].value();
  }
  return end + rise(outer_extent, strides.slab.outer_stride);
}

/// The part of an array that a tile holds.
struct tile_shape {
  geometry array;
  index slabs;
  index columns;
  /// The most rows that one copy moves, and those that are on chip before and after them.
  index rows;
  index rows_before = 0;
  index rows_after = 0;
  /// Every copy starts at a multiple of this many points from the line's start or end.
  index granule = 0;
  /// Threads walk along the rows on chip, which must then start in different banks.
  bool staggers_rows = false;
  index threads = 0;
  /// Unaligned rows are copied in words, although the first and last reach past the row.
  bool may_be_ragged = true;
};

/// `elements` or a little more: an odd number of wide words, so that threads which walk down
/// parallel runs at this pitch spread over the banks.
constexpr index staggered(index elements, index wide) {
  return (divide_up(elements, wide) | 1) * wide;
}

/// Whether each slab's rows follow each other in the array.
inline bool is_one_run(const folded_strides& strides, const tile_shape& tile) {
  return tile.columns == tile.array.columns && strides.point == tile.columns && !tile.staggers_rows;
}

/// Whether the tile is one run, and is better kept so on chip: each of its slabs would otherwise
/// start and end with single elements. Slabs of such a length start in different banks as they are.
inline bool joins_slabs(const copied_array& array, const tile_shape& tile, copy_unit unit) {
  const folded_strides& strides = array.strides;
  return unit == copy_unit::ragged_word && tile.slabs > 1 && is_one_run(strides, tile) &&
         tile.rows == tile.array.length && tile.rows_before + tile.rows_after == 0 &&
         strides.slab.outer_stride == tile.rows * tile.columns &&
         strides.slab.outer_stride % wide_count(array.element_bytes) != 0;
}

/// The widest unit in which this array could be copied.
BKMA_DETAIL_RARE copy_unit widest_unit(const copied_array& array, const tile_shape& tile,
                                       const device_limits& limits) {
  const index wide = wide_count(array.element_bytes);
  const folded_strides& strides = array.strides;
  if (wide == 1 || (array.stored_bytes() & (array.stored_bytes() - 1)) != 0 ||
      strides.column != 1 || array.address.value_or(0) % array.stored_bytes() != 0) {
    return copy_unit::element;
  }
  const bool one_run = is_one_run(strides, tile);
  index offsets = array.address.value_or(array.stored_bytes()) / array.stored_bytes();
  offsets |= strides.slab.outer_stride;
  for (const index stride : strides.slab.inner_strides) offsets |= stride;
  offsets |= one_run ? tile.array.length * tile.columns | tile.granule * tile.columns
                     : strides.point | tile.columns | tile.array.columns;
  if (offsets % wide == 0) return copy_unit::word;
  const bool ragged = limits.asynchronous_copies && array.converted_bytes == 0 &&
                      (strides.slab.inner_rank == 0 || tile.slabs == 1) && tile.may_be_ragged &&
                      (one_run || tile.columns >= 2 * wide);
  return ragged ? copy_unit::ragged_word : copy_unit::element;
}

/// Where a tile lies in its plane, in elements.
struct plane_layout {
  index row_pitch;
  index slab_pitch;
  index front;
  index elements;
};

/// Ragged runs keep their places within words, so their pitches follow the array's strides. No two
/// of them share a word. `slack` elements before and after the tile may be read.
BKMA_DETAIL_RARE plane_layout lay_out_plane(const copied_array& array, const tile_shape& tile,
                                            copy_unit unit, index slack) {
  const index wide = wide_count(array.element_bytes);
  const bool ragged = unit == copy_unit::ragged_word;
  const auto phase = [&](index stride) { return ragged ? stride & (wide - 1) : 0; };
  const index gap = ragged ? wide - 1 : 0;
  index row_pitch = tile.staggers_rows ? staggered(tile.columns + gap, wide) : tile.columns;
  if (ragged && !is_one_run(array.strides, tile)) {
    row_pitch = greater(row_pitch, tile.columns + gap);
    row_pitch += phase(array.strides.point - row_pitch);
  }
  const index rows = tile.rows_before + tile.rows + tile.rows_after;
  const index slab_pitch = joins_slabs(array, tile, unit)
                               ? array.strides.slab.outer_stride
                               : staggered(capped_product(rows, row_pitch) + gap, wide) +
                                     phase(array.strides.slab.outer_stride);
  const index front = round_up(capped_product(tile.rows_before, row_pitch) + slack, wide);
  return {row_pitch, slab_pitch, front,
          capped_product(slab_pitch, tile.slabs) + front - tile.rows_before * row_pitch + 2 * gap +
              slack};
}

/// Spreads the threads over the copy. The plane must fit on chip.
BKMA_DETAIL_RARE copy_pattern pattern_for(const copied_array& array, const tile_shape& tile,
                                          const plane_layout& plane, copy_unit unit) {
  const folded_strides& strides = array.strides;
  const index wide = unit == copy_unit::element ? 1 : wide_count(array.element_bytes);
  const index lead = unit == copy_unit::ragged_word ? wide - 1 : 0;
  copy_pattern how{.unit = unit,
                   .evenly_spaced = strides.slab.inner_rank == 0 || tile.slabs == 1,
                   .joins_slabs = joins_slabs(array, tile, unit) &&
                                  plane.slab_pitch == strides.slab.outer_stride,
                   .row_pitch = static_cast<int>(plane.row_pitch),
                   .slab_pitch = static_cast<int>(plane.slab_pitch),
                   .step_pitch = static_cast<int>(plane.row_pitch),
                   .column_stride = strides.column,
                   .row_stride = strides.point,
                   .slab_stride = strides.slab.inner_rank == 0 ? strides.slab.outer_stride : 0,
                   .step_stride = strides.point,
                   .end = array.end};
  index places = divide_up(tile.columns + lead, wide);
  index steps = tile.rows;
  index slabs = how.joins_slabs ? 1 : tile.slabs;
  if (wide > 1 && is_one_run(strides, tile)) {
    const index words = divide_up(tile.slabs / slabs * tile.rows * tile.columns + lead, wide);
    // Threads that do not make a whole set of places are idle.
    if (how.evenly_spaced && 3 * (tile.threads % words) <= tile.threads &&
        slabs * words >= 2 * tile.threads) {
      how.steps = copy_steps::slabs;
      how.step_pitch = how.slab_pitch;
      how.step_stride = how.slab_stride;
      places = words;
      steps = std::exchange(slabs, 1);
    } else {
      how.steps = copy_steps::words;
      how.is_one_run = slabs == 1;
      how.step_stride = how.step_pitch = static_cast<int>(wide);
      places = 1;
      steps = words;
    }
  }
  // Neighbouring threads copy a whole cache line or more, if the slabs can then take turns.
  const index sets = tile.threads / places;
  const index cache_line = divide_up(tuned::row_bytes, places * wide * array.element_bytes);
  auto lanes = greater<index>(sets / slabs, 1);
  if (how.evenly_spaced) lanes = clamped(lesser(cache_line, steps), lanes, sets);
  if (unit == copy_unit::ragged_word) {
    const index period = wide / std::gcd(wide, how.step_stride);
    if (lanes >= period) lanes -= lanes % period;
    how.turns = static_cast<int>(period / std::gcd(period, lanes));
  }
  how.places = static_cast<int>(places);
  how.lanes = static_cast<int>(lanes);
  how.slabs = static_cast<int>(lesser(slabs, sets / lanes));
  how.by_places = small_divisor(places);
  how.by_copiers = small_divisor(places * lanes);
  return how;
}

/// Stores find the tile as the loads have left it, and can use words only where it lies alike in
/// the output.
BKMA_DETAIL_RARE copy_unit unit_for_stores(const copied_array& input, const copied_array& output,
                                           const tile_shape& tile, const plane_layout& plane,
                                           copy_unit loads, const device_limits& limits) {
  const index wide = wide_count(output.element_bytes);
  const copy_unit widest = widest_unit(output, tile, limits);
  const bool one_run = is_one_run(output.strides, tile);
  if (one_run && plane.row_pitch != tile.columns) return copy_unit::element;
  if (loads != copy_unit::ragged_word)
    return widest == copy_unit::word && (one_run || plane.row_pitch % wide == 0)
               ? widest
               : copy_unit::element;
  const index differences =
      (input.address.value_or(0) - output.address.value_or(0)) / output.element_bytes |
      (input.strides.slab.outer_stride - output.strides.slab.outer_stride);
  const bool alike = input.address && output.address && one_run &&
                     is_one_run(input.strides, tile) && differences % wide == 0 &&
                     input.strides.slab.inner_rank + output.strides.slab.inner_rank == 0;
  return alike && widest == copy_unit::ragged_word ? widest : copy_unit::element;
}

/// An operand's lines as slabs and columns. Empty if they do not fold as the array's do.
BKMA_DETAIL_RARE std::optional<copied_array> array_of(const operand_needs& operand,
                                                      const geometry& sizes) {
  if (!operand.has_all_lines) return std::nullopt;
  const locator& lines = operand.lines;
  folded_strides strides{{.outer_stride = lines.outer_stride * sizes.columns},
                         operand.stride,
                         sizes.columns > 1 ? lines.outer_stride : 1};
  if (lines.inner_rank == 1 && lines.inner_extents[0].value() == sizes.columns) {
    strides = {{.outer_stride = lines.outer_stride}, operand.stride, lines.inner_strides[0]};
  } else if (lines.inner_rank > 0) {
    return std::nullopt;
  }
  return copied_array{operand.element_bytes, 0, strides, std::nullopt, end_of(strides, sizes)};
}

}  // namespace bkma::detail::gpu
