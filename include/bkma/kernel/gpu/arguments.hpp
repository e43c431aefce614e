// What the run time tells a GPU kernel. A kernel is a struct that holds these plain numbers and
// then its operators' bytes, and is called with a `group`.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail::gpu {

namespace tuned = tuning::gpu;

/// Elements in a wide copy.
BKMA_DETAIL_INLINE constexpr index wide_count(index element_bytes) {
  return tuned::wide_bytes % element_bytes == 0 ? tuned::wide_bytes / element_bytes : 1;
}

/// A tile is `slabs` x rows x `columns` elements, and `lanes` threads share each of its lines.
/// Kernels carry this; everything on chip is small enough for 32-bit arithmetic.
struct tile_layout {
  int slabs = 1;
  int columns = 1;
  int lanes = 1;
  small_divisor by_columns;
  small_divisor by_lanes;
  small_divisor by_lines;
  /// For copying, a slab may get more lanes, and the slabs then take turns, `copy_slabs` at a time.
  int copy_lanes = 1;
  int copy_slabs = 1;
  small_divisor by_copiers;

  int row_pitch = 0;
  int slab_pitch = 0;
  /// Rows before a line's or a chunk's first point.
  int margin = 0;
  int chunk = 0;
  int stages = 1;
  /// Each group asks the cache for the tile of the group this much later; 0 for none.
  int tiles_ahead = 0;
  bool wide_input = false;
  bool wide_output = false;
  /// A map's threads each take two neighbouring points at a time, and so share most of their loads.
  bool paired = false;
  /// Such a pair is aligned in the output, and is stored at once.
  bool paired_store = false;
  /// Spilled lines are contiguous in their slot, because each will be read at an offset of its own.
  bool transposed_slots = false;

  /// Bytes from the start of on-chip memory.
  int second_plane_at = 0;
  int point_scratch_at = 0;
  int exchange_at = 0;
  int scratch_at = 0;
  int team_size = 1;

  index team_scratch_bytes = 0;
  divisor column_tiles;
  divisor segments;
  divisor by_chunk;
  divisor by_stages;
  index segment_length = 0;
};

/// The part of the work that one launch takes. Each kernel says what it counts.
struct launch_part {
  index first = 0;
  index count = 0;
  /// How many things lie side by side in the part.
  divisor width{};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
};

struct kernel_arguments {
  batch lines;
  tile_layout tile{};
  /// Set to 1 if an operator reads past its reach.
  unsigned* broken_reach = nullptr;
  /// The plan's memory: halos, slots or summaries. Null if this launch uses none.
  std::byte* scratch = nullptr;
  /// The state that enters each segment of a streamed sweep. Null if lines are swept whole.
  std::byte* entering = nullptr;
  /// Of a streamed map.
  int reach = 0;
  launch_part part{};
  /// The number of the launch's last group.
  index last_group = 0;
};

/// The operators of a kernel that only moves values.
struct no_operators {};

}  // namespace bkma::detail::gpu
