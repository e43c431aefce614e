// What the run time tells the kernel that holds whole planes on chip.
#pragma once

#include <bkma/kernel/gpu/arguments.hpp>

namespace bkma::detail::gpu {

/// The lines of a tile's planes along one of their two axes.
struct plane_lines {
  /// Elements from the start of the tile to a line's first point.
  BKMA_DETAIL_GPU int offset_of(int line, int plane_pitch) const {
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
};

struct plane_arguments {
  /// Folded to (planes, rows, columns). The columns are adjacent in both.
  folded_array input;
  folded_array output;
  geometry sizes;
  int planes_in_tile = 1;
  /// From row to row on chip. It is odd, so that neighbouring lines along either axis start in
  /// different banks.
  int pitch = 0;
  bool stores = true;
  /// Down the columns, and along the rows.
  plane_lines axes[2];
  /// Says only where the sweeps' tables lie, each with room for the longer axis.
  tile_layout table_layout;
  /// Has a bit for each of the kernel's places, which is set if its step runs along the rows.
  std::uint64_t along_rows = 0;
  /// Each group takes every so-manieth tile.
  index groups = 0;
  unsigned* broken_reach = nullptr;
};

}  // namespace bkma::detail::gpu
