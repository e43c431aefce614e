// What the run time tells the kernel that holds whole planes on chip.
#pragma once

#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// The lines of a tile's planes along one of their two axes.
struct plane_lines {
  /// Elements from the start of the tile to a line's first point.
  BKMA_DETAIL_GPU int offset_of(int line) const {
    const int plane = line < in_plane ? 0 : line / in_plane;
    return plane * plane_pitch + (line - plane * in_plane) * line_pitch;
  }

  /// Numbers each plane's lines together.
  batch lines;
  /// A sweep takes `columns` lines at a time, with `lanes` threads for each.
  tile_layout sweeps;
  /// A map takes this many lines at a time, with a thread for each of their pieces.
  int mapped_lines = 1;
  small_divisor by_mapped_lines;
  int piece_points = 0;
  int length = 0;
  int in_plane = 1;
  int point_pitch = 0;
  int line_pitch = 0;
  int plane_pitch = 0;
};

struct plane_arguments {
  /// The plane that starts a group's next tile. The groups take the tiles in turn.
  BKMA_DETAIL_GPU index first_plane(index group, int tiles_done) const {
    return (group + afresh(tiles_done) * groups) * planes_in_tile;
  }

  /// How many planes the tile has that starts with this one, which may be outside the array.
  BKMA_DETAIL_GPU int planes_from(index first) const {
    return first < 0 ? 0 : static_cast<int>(clamped<index>(sizes.slabs - first, 0, planes_in_tile));
  }

  /// Folded to (planes, rows, columns). The columns are adjacent in both.
  folded_array input;
  folded_array output;
  geometry sizes;
  int planes_in_tile = 1;
  /// From row to row on chip. It is odd, so that neighbouring lines along either axis start in
  /// different banks.
  int pitch = 0;
  bool stores = true;
  /// The group's threads copy a block of this size at a time, with one element each.
  int copied_rows = 1;
  int copied_columns = 1;
  small_divisor by_copied_columns;
  /// Down the columns, and along the rows.
  plane_lines axes[2];
  /// Says only where the sweeps' tables lie, each with room for the longer axis.
  tile_layout table_layout;
  /// Has a bit for each of the kernel's places, which is set if its step runs along the rows.
  std::uint64_t along_rows = 0;
  /// Has a bit for each place, which is set if it holds a step. Reading that from each place would
  /// touch most of the kernel's arguments, for which a GPU has only a small cache.
  std::uint64_t filled = 0;
  index groups = 0;
  unsigned* broken_reach = nullptr;
};

}  // namespace bkma::detail::gpu
