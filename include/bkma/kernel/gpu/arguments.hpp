// What the run time tells a GPU kernel. A kernel is a struct that holds these plain numbers and
// then its operators' bytes, and is called with a `group`.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/kernel/operand.hpp>
#include <bkma/kernel/overlap.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail::gpu {

namespace tuned = tuning::gpu;

/// Elements in a wide copy.
BKMA_DETAIL_INLINE constexpr index wide_count(index element_bytes) {
  return tuned::wide_bytes % element_bytes == 0 ? tuned::wide_bytes / element_bytes : 1;
}

/// The bytes that a `point_table` takes on chip.
BKMA_DETAIL_INLINE constexpr index table_room(index rows, index value_bytes) {
  return (rows * value_bytes + tuned::wide_bytes - 1) / tuned::wide_bytes * tuned::wide_bytes;
}

enum class copy_unit : std::uint8_t {
  element,
  /// Sixteen bytes. Every run of adjacent elements starts and ends on such a word.
  word,
  /// Runs start and end anywhere. Each lies on chip as far into a word as it does in the array, so
  /// that whole words can still be copied.
  ragged_word
};

/// What a copying thread steps through. It keeps to one place in each.
enum class copy_steps : std::uint8_t {
  /// The rows of a slab, each of which is a run.
  rows,
  /// The tile's slabs, each of which is one short run.
  slabs,
  /// The words of a slab, which is one long run.
  words
};

/// How a group's threads copy one array's part of a tile.
struct copy_pattern {
  copy_unit unit = copy_unit::element;
  copy_steps steps = copy_steps::rows;
  /// The tile's slabs are `slab_stride` apart.
  bool evenly_spaced = true;
  /// They follow each other, in the array and on chip, and are copied as one long run.
  bool joins_slabs = false;
  /// The whole tile is one run of words: its slabs are joined, or it has only one.
  bool is_one_run = false;
  /// The threads are `slabs` x `lanes` x `places`. A slab's lanes take its steps in turn.
  int slabs = 1;
  int lanes = 1;
  int places = 1;
  /// A thread takes every so many of its ragged runs together, as those start alike in their words.
  int turns = 1;
  small_divisor by_places{1};
  small_divisor by_copiers{1};
  /// Pitches are distances on chip, and strides are distances in the array, both in elements.
  int row_pitch = 0;
  int slab_pitch = 0;
  int step_pitch = 0;
  index column_stride = 0;
  index row_stride = 0;
  index slab_stride = 0;
  index step_stride = 0;
  /// From the array's pointer to just past its highest element, where ragged loads must stop.
  index end = 0;
};

/// A per-point operand that a streamed sweep brings on chip.
struct staged_operand {
  /// Bytes from the start of a stage to the chunk's first row.
  int at = 0;
  /// Each is 0 where the operand repeats itself, and the chip then holds it once.
  int slab_pitch = 0;
  int row_pitch = 0;
  int column_pitch = 0;
  /// Its lines lie in no simple order, so each line's own threads copy it.
  bool by_lines = false;
  copy_pattern copies;
};

/// A tile is `slabs` x rows x `columns` elements, and `lanes` threads share each of its lines.
/// Kernels carry this; everything on chip is small enough for 32-bit arithmetic.
struct tile_layout {
  int slabs = 1;
  int columns = 1;
  int lanes = 1;
  small_divisor by_columns;
  small_divisor by_lanes;
  small_divisor by_lines;
  int row_pitch = 0;
  int slab_pitch = 0;
  /// Rows before a line's or a chunk's first point, and after its last.
  int margin = 0;
  int margin_after = 0;
  /// Elements from the start of a plane to that first point, if it starts a word.
  int front = 0;
  int chunk = 0;
  int stages = 1;
  /// Each group asks the cache for the tile of the group this much later; 0 for none.
  int tiles_ahead = 0;
  copy_pattern loads;
  copy_pattern stores;
  /// The last sweep writes its results to the array itself, as a map does.
  bool stores_directly = false;
  /// The tile's slabs are neighbouring segments of the same lines.
  bool stacks_segments = false;
  /// A map's threads each take two neighbouring points at a time, and so share most of their loads.
  bool paired = false;
  /// They take `map_block_points` instead.
  bool blocked = false;
  /// Such a pair is adjacent in the output, and is stored at once.
  bool paired_store = false;
  /// Spilled lines are contiguous in their slot, because each will be read at an offset of its own.
  bool transposed_slots = false;

  /// Unless this is 0, a map that feeds a step needs no second plane. It takes so many rows at a
  /// time, and puts its results `slide` rows back, where nothing is left to read.
  int round = 0;
  int slide = 0;

  /// Bytes from the start of on-chip memory.
  int second_plane_at = 0;
  int overlap_at = 0;
  /// 0 if the sweeps' tables are read where they lie.
  int tables_at = 0;
  /// 0 if the last step's `lookup_table` stays in device memory.
  int lookups_at = 0;
  int point_scratch_at = 0;
  int exchange_at = 0;
  int scratch_at = 0;
  int team_size = 1;
  /// The bytes of a slab's `window_tree`s, which take the place of the teams' scratch.
  int tree_pitch = 0;
  /// The exponent of the narrowest sub-group that a kernel may get. A sweep's lanes combine in runs
  /// of that many threads, so that its rounding depends on the plan alone.
  int run_bits = 0;

  index team_scratch_bytes = 0;
  divisor column_tiles;
  divisor segments;
  divisor by_chunk;

  index segment_length = 0;
};

/// The part of the work that one launch takes. Each kernel says what it counts.
struct launch_part {
  index first = 0;
  index count = 0;
  /// How many things lie side by side in the part.
  divisor width{};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
};

/// A launch that a flag on the device may call off. See `fading::only_if`.
struct launch_gate {
  BKMA_DETAIL_GPU bool is_shut() const { return flag != nullptr && *flag != opens_on; }

  const bool* flag = nullptr;
  bool opens_on = true;
};

/// Where the segments of fading sweeps note what a NaN has spoiled. Null if none need to.
struct spoil_notes {
  /// Is 0 unless some segment has spoiled a point.
  unsigned* any = nullptr;
  spoiled_points* of_segments = nullptr;
};

/// What a launch of a streamed sweep is for.
enum class sweep_task : std::uint8_t {
  sweep,
  /// Writes each segment's summary to the scratch.
  summarise,
  /// Finds the state that enters each segment from the end of the one before, by fading.
  warm_up,
  /// Sweeps segments of one chunk each, which learn their states from each other. See relay.hpp.
  relay
};

/// The `window_tree`s of a spilled batch, one for each slot.
struct spilled_trees {
  std::byte* nodes = nullptr;
  int levels = 0;
  /// A launch fills this level, or maps the lines if all are filled.
  int filled = 0;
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
  sweep_task task = sweep_task::sweep;
  staged_operand staged[most_staged_operands] = {};
  line_ends ends{};
  spoil_notes spoiled{};
  spilled_trees trees{};
  launch_gate gate{};
  launch_part part{};
  /// The number of the launch's last group.
  index last_group = 0;
};

/// The operators of a kernel that only moves values.
struct no_operators {};

}  // namespace bkma::detail::gpu
