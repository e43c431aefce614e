// Every tuning constant, with its reason. `benchmarks/tune.cpp` measures the alternatives.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail::tuning {

inline constexpr index kib = 1024;

/// A segment is this many times as long as its two halos, which keeps those under 0.8% of the
/// array.
inline constexpr index segment_halos = 128;
/// Long halos would then leave too few segments, so they may take 1.7%.
inline constexpr index segment_long_halos = 60;
/// A reach up to this always streams well, and a CPU stages all of it beside a line.
inline constexpr index short_reach = 16;

namespace gpu {

/// The windows that a thread combines together. It is odd, so that neighbouring threads read from
/// different banks, and their summaries fit in registers.
inline constexpr int window_block = 7;
/// A summary of its tree has four children, so a window takes up to three from each end of a level.
inline constexpr int tree_radix_bits = 2;
/// Reading this many summaries in a row costs less than another level does, with its barrier.
inline constexpr int most_top_summaries = 16;

/// The points for each thread of a chunk whose windows are combined, in words of four bytes. With
/// fewer, the threads' set-up shows, and their registers leave room for too few groups.
inline constexpr index combined_points = 48;
/// The blocks that a thread takes of a spilled line.
inline constexpr index spilled_window_blocks = 8;

/// The widest access that a thread can make.
inline constexpr index wide_bytes = 16;
/// The unit of traffic to device memory. A narrower tile row wastes the rest.
inline constexpr index sector_bytes = 32;
/// A cache line, and one pass over the banks of on-chip memory.
inline constexpr index row_bytes = 128;
/// Tiles this large spread a group's set-up over enough points, and still fit many to a unit.
inline constexpr index tile_bytes = 8 * kib;
/// Past this, too few tiles share a unit to hide each other's loads, and streaming is faster.
inline constexpr index largest_shared_tile_bytes = 48 * kib;
/// With so few tiles to a unit, memory idles while they compute, unless later ones are on their
/// way.
inline constexpr index lonely_tiles = 3;
/// With so many, their phases mix well, and smaller tiles gain nothing.
inline constexpr index many_tiles = 12;
/// Tiles on their way take this fraction of the cache. More would be evicted before use.
inline constexpr index cache_share_ahead = 15;
/// What tiles leave of a unit's memory is its level 1 cache. Their own traffic passes through it,
/// so a table stays there only in this many times its size.
inline constexpr index cache_for_table = 8;
/// A larger `lookup_table` would leave room for only one tile in a unit.
inline constexpr index largest_lookup_bytes = 32 * kib;
/// Rows this far apart are each in a page of their own, and are worth `stream_row_bytes`.
inline constexpr index far_rows_bytes = 256 * kib;
/// A sweep's tile has this many lines if it can, so that a sub-group is at few places along them.
inline constexpr index sweep_lines = 8;
/// Spreads each thread's set-up, some 400 instructions with preparing its line, over enough points.
inline constexpr index points_per_thread = 32;
/// How many of its points ahead a thread asks for per-point operands: a memory latency of work.
inline constexpr int operands_ahead = 8;
/// For each thread that copies with plain loads. More would take registers from its operator.
inline constexpr int loads_in_flight = 4;
inline constexpr index least_threads = 64;
/// Kernels are compiled for this many threads, which holds them to 64 registers each.
inline constexpr index most_threads = 1024;
inline constexpr index registers_per_thread = 64;
/// Teams whose items do not fit a tile may be heavy, so their kernel may take 255 registers.
inline constexpr index team_threads = 256;
/// A line this short goes to one thread, as a sub-group would have little to share.
inline constexpr index solo_length = 32;
/// The lanes of a line that share the loads of a relay's summaries.
inline constexpr index relay_lanes = 16;
/// Neighbouring points that a map makes together down a tile, sharing their loads. Elements of one
/// or two bytes need that most. With wider ones, a larger block would spill from registers.
BKMA_DETAIL_INLINE constexpr int map_block_points(index element_bytes) {
  return element_bytes < 4 ? 8 : 4;
}
/// From this reach on, blocks of narrow elements pay however few the columns are.
inline constexpr index blocked_reach = 4;
/// A sweep loads this many contiguous points before it steps through them, to wait once for all.
inline constexpr int least_loaded_points = 4;
/// The widest window that a thread holds in registers.
inline constexpr index register_window_bytes = 96;
/// Points whose weighted sums a thread makes together. More would spill from 64 registers.
inline constexpr int block_points = 8;
/// Whether summaries cost less to combine than a thread for each line loses. The cost follows the
/// state, of which a summary is a map.
constexpr bool combines_cheaply(index summary_bytes, index state_bytes) {
  return summary_bytes <= (state_bytes <= 8 ? 24 : 16);
}
/// Shorter pieces do not repay even such summaries.
inline constexpr index least_piece_points = 32;
/// Lines for each unit that keep it busy with one thread each.
inline constexpr index serial_lines_per_unit = 96;
/// The same in sub-groups, for whole lines on chip. Narrow elements make summaries dearer.
inline constexpr index least_serial_subgroups = 5;
inline constexpr index least_narrow_serial_subgroups = 3;
/// Lines for each unit that keep it busy if their threads wait for operands from device memory.
inline constexpr index waiting_lines_per_unit = 384;
/// Lines that fill the chip fewer times than this are too few to gain from more threads.
inline constexpr index least_turns_to_part = 4;
/// The threads for each unit that a fading sweep's segments aim at. More would each warm up too.
inline constexpr index fading_threads_per_unit = 256;
/// The same where each thread reads a contiguous run: as many as a unit holds.
inline constexpr index fading_runs_per_unit = 384;
/// A relay's tree has this radix, in bits. Deep trees make groups wait, and wide ones make them
/// read many summaries, which matters more where a tile has many lines.
inline constexpr int relay_digit_bits = 5;
inline constexpr int wide_relay_digit_bits = 3;
/// With fewer tiles than this across the columns, they are made equally wide.
inline constexpr index balanced_tiles = 8;
/// A chunk is this many times as long as its overlaps, if it has the room.
inline constexpr index overlaps_in_chunk = 8;
/// Lines in wide rows gain from warming up if they are this many times as long as their overlaps.
inline constexpr index overlaps_in_wide_line = 6;
/// Points of a row for each member that copies it, which repay finding the row.
inline constexpr index points_per_copier = 8;
/// Terms in a row that a member scans alone. Odd, so that neighbours start in different banks.
inline constexpr int scan_run = 7;
/// What a thread keeps in registers for a strip: 64 floats leave room for two groups in a unit.
inline constexpr int strip_bytes = 256;
/// The largest value that a team can reduce or scan.
inline constexpr index team_value_bytes = 128;

/// Streaming groups drift apart, and then device memory wants rows twice as long as a tile's.
inline constexpr index stream_row_bytes = 256;
/// Device memory is read and written in units of this size.
inline constexpr index burst_bytes = 64;
/// Rows that do not start on such a unit waste about one each, so they should be this long.
inline constexpr index ragged_row_bytes = 512;
/// More would be more threads than a tile of narrow elements has work for.
inline constexpr index widest_tile_columns = 128;
/// With a thread for each line, a chunk of a strided axis is this wide, and at most this deep.
inline constexpr index serial_columns = 256;
inline constexpr index serial_rows = 64;
/// With fewer small tiles than this on a unit, their loads and their work do not overlap.
inline constexpr index small_tiles_per_unit = 3;
/// A sweep with operands that cannot combine gets chunks of about this many bytes for each line.
inline constexpr index lean_chunk_bytes = 384;
inline constexpr index least_serial_rows = 16;
/// The bytes for each thread of a streamed tile whose lanes each take a piece.
inline constexpr index piece_bytes = 256;
/// A contiguous segment is one or two such chunks, so that groups come and go in the order of
/// memory.
inline constexpr index contiguous_chunk_bytes = 32 * kib;
/// Long bursts of reads, then of writes, suit device memory, where the work is light enough for the
/// few threads that this leaves room for.
inline constexpr index deep_chunk_bytes = 64 * kib;
/// A weighted sum with a longer overlap is bound by its arithmetic.
inline constexpr index light_overlap = 12;
/// A longer overlap leaves a chunk too little room, unless its rows are narrow.
inline constexpr index long_overlap = 128;
/// Sweeps that only warm up share a contiguous chunk while their overlaps have up to this many
/// bytes. Past it, warming up costs more than a second pass does.
inline constexpr index longest_shared_fades = 3 * kib;
inline constexpr index stream_threads = 128;

/// Streaming keeps more in registers, and on-chip memory limits its threads anyway.
inline constexpr index most_stream_threads = 768;
inline constexpr index stream_registers = 80;
/// A streamed sweep keeps more again, and does best with few threads that take long pieces.
/// Summaries that are larger than the state would spill from 128 registers, and get 168.
constexpr index most_sweep_threads(index summary_bytes, index state_bytes) {
  return summary_bytes > state_bytes ? 384 : 512;
}
/// Groups to make for each that a unit can hold. Short-lived ones stay closest to the order of
/// memory.
inline constexpr index stream_waves = 16;

/// A spilled batch is two launches, which idle the device for about 10 microseconds. That loses
/// more than a batch small enough for the cache wins.
inline constexpr index spill_batch_bytes = 256 * kib * kib;
inline constexpr index least_spill_bytes = 32 * kib * kib;
inline constexpr index spill_row_bytes = 1024;
inline constexpr index spill_threads = 256;
inline constexpr index spill_points_per_thread = 16;
/// For the copies that stage lines in the working type: two batches of loads in flight.
inline constexpr index staged_points_per_thread = 8;

/// Where a kernel cannot be held to a number of registers, this many threads fit whatever it takes.
inline constexpr index safe_threads_per_group = 256;
/// The shortest side of a grid on any card, for an implementation that gives no limit.
inline constexpr index safe_groups_per_launch = 65535;
/// CPU devices report any amount, but have no more fast memory than this.
inline constexpr index most_on_chip_bytes = 256 * kib;
/// What a unit holds, for a back end that cannot ask. These steer sizes, and never make them wrong.
inline constexpr index usual_threads_per_unit = 2048;
inline constexpr index usual_groups_per_unit = 32;
inline constexpr index usual_registers_per_unit = 65536;

}  // namespace gpu

namespace omp_target {

/// OpenMP fixes this when compiling. NVIDIA allows 48 KiB then, and the run time takes a little.
inline constexpr index on_chip_bytes = 44 * kib;
inline constexpr index groups_per_unit = 4;
/// libgomp gives each warp a stack of 128 KiB. Past 128 MiB it allocates them anew for each launch.
inline constexpr index gcc_warps = 1024;
inline constexpr int usual_units = 128;
/// OpenMP does not report a device's memory. Past what it has, allocating fails.
inline constexpr index unreported_memory_bytes = kib * kib * kib * kib;

}  // namespace omp_target

namespace cpu {

/// A `window_combiner` keeps the summaries of so many windows in registers.
inline constexpr int combined_windows = 8;
/// The stack that it may use, and the blocks of windows that then share their middle at most.
inline constexpr index window_mark_bytes = 128 * kib;
inline constexpr index most_window_marks = 1024;
/// Past this many passes over a word for each point, doubling is slower than transposing.
inline constexpr index most_doubled_words = 5;
/// The parts of a line that are put side by side are so many windows long, as they overlap by one.
inline constexpr index widths_in_part = 4;
inline constexpr index least_part_points = 128;
/// Each of the two arrays in which narrower windows are doubled. Both stay in the level 1 cache.
inline constexpr index doubled_bytes = 16 * kib;

inline constexpr index cache_line_bytes = 64;
/// Half of a level 1 cache, which leaves the rest to the array's own lines.
inline constexpr index buffer_bytes = 16 * kib;
/// Strided rows must be this long for memory to deliver them near its full rate.
inline constexpr index row_bytes = 2048;
/// Rows in a strided chunk. More of them at a power-of-two stride would evict each other.
inline constexpr index chunk_rows = 64;
/// Lines in a sweep's strip: a vector of floats in AVX-512, and several in other cases.
inline constexpr index sweep_lines = 16;
/// A strip's loop unrolls the loads of a prepared operator up to this size, and is then vectorised.
inline constexpr index largest_staged_operator = 512;
/// Copying this many points of strided lines to a buffer and back costs as much as touching one
/// where it lies.
inline constexpr index points_copied_for_one = 4;
/// Points that are a multiple of this apart share one or two sets of a level 1 cache.
inline constexpr index colliding_stride_bytes = 2048;
/// Touching such a point costs as much as copying this many, with the lines kept side by side.
inline constexpr index points_copied_for_one_colliding = 16;
/// A sweep takes this much of a row at least, as it needs two vectors to hide a step's latency.
inline constexpr index sweep_row_bytes = 128;
/// Fewer lines are swept one by one. An operator that is not vectorised pays for a whole strip.
inline constexpr index fewest_lines_in_strip = 4;
/// Rows in a strip's turn. More of them at a power-of-two stride would evict each other.
inline constexpr index sweep_rows = 8;
/// A strip that has no other to take turns with stops only to prefetch.
inline constexpr index lone_strip_rows = 32;
/// Cache lines that are prefetched together, so that counting them costs little.
inline constexpr index prefetched_lines = 2;
/// Contiguous lines of up to this many chunks stay in the cache while the next are fetched whole.
inline constexpr index prefetched_chunks = 8;
/// A sweep that fades looks at its states this seldom, until one is nearly subnormal.
inline constexpr index points_between_looks = 256;
/// A map with no reach is vectorised if its reads are at constant offsets of at most this size.
inline constexpr index vectorised_offset = 8;
/// A shorter segment would be mostly its set-up.
inline constexpr index shortest_fading_segment = 256;
/// With a shorter chunk, transposing such segments would be mostly its set-up.
inline constexpr index shortest_fading_chunk = 16;
/// The buffers of such segments may always take this much in all, which four threads need.
inline constexpr index free_fading_bytes = 144 * kib;
/// A longer chunk would save little of its overlap, and leave the nearer caches.
inline constexpr index overlapping_chunk_points = 1024;
/// A chunk is this many times as long as its overlaps at least, as those are swept twice.
inline constexpr index chunk_in_overlaps = 4;
/// A chunk that overlaps gets this fraction of a core's cache, where it is several times over: in
/// the array, in the buffers of the steps, and as the next one. Longer lines are cut into chunks.
inline constexpr index overlapping_chunks_in_cache = 8;
/// Steps that have a reach or fade get this fraction of the array, which is just under 2%.
inline constexpr index promised_scratch_in_array = 51;
/// The most points whose weighted sums are made together: four of the widest vectors of floats.
inline constexpr index block_points = 64;
/// Rows of lines side by side whose sums are made together: enough to hide their latency.
inline constexpr index summed_rows = 8;
/// A buffer with fewer lines side by side has no gaps between its rows, which would waste lanes.
inline constexpr index dense_row_lines = 96;
/// Across lines, each row of a window takes a register for its address.
inline constexpr index widest_crossing_window = 9;
inline constexpr index output_rows_ahead = 2;
/// With more taps, their table would take more of the cache than transposing the lines costs.
inline constexpr index most_table_taps = 63;
/// The most work between two looks for an interruption: some tens of milliseconds.
inline constexpr index uninterrupted_operations = index{1} << 27;
/// Less work than this is not worth waking a thread for.
inline constexpr index bytes_per_thread = 64 * kib;
/// With fewer blocks than this for each thread, their count must divide evenly among the threads.
inline constexpr index blocks_per_thread = 8;
/// Buffers may always take this much in all. Past it they are held to a share of the array.
inline constexpr index free_scratch_bytes = 1024 * kib;

}  // namespace cpu

namespace items {

/// Two items of whole lines share a large card's multiprocessor, and leave it 60 KB of level 1
/// cache. Loads in flight are held there, and the next size up leaves half as much.
inline constexpr index lines_bytes = 96 * kib;
/// Contiguous lines do best with a sub-group for an item, which then needs no barrier.
inline constexpr index contiguous_lines_bytes = 16 * kib;
/// The least work for each member of a team: bytes of a strided line, or points of a contiguous
/// one.
inline constexpr index strided_bytes = 88;
inline constexpr index contiguous_points = 16;
/// Three items of windows share a large card's multiprocessor, and one fits a core's level 2 cache.
inline constexpr index windows_bytes = 72 * kib;
/// The strips of such an item, in points: one for each thread of a team.
inline constexpr index points = 2048;
/// For the chunks of an item whose members each walk a line through scratch on a GPU, and the rows
/// of such an item's strided lines on a CPU.
inline constexpr index walk_bytes = 22 * kib;
inline constexpr index walked_row_bytes = 128;
/// For an item whose members each walk a line.
inline constexpr index shares_bytes = 16 * kib;
/// Threads that each sweep a line beat pieces with large summaries if a GPU's unit has this many,
/// or if the lines are this short.
inline constexpr index serial_sweeps_per_unit = 16;
inline constexpr index short_sweep_points = 1024;
/// Items whose scratch leaves the chip get this fraction of the array's size between them, or else
/// what a few threads' buffers need.
inline constexpr index slots_in_array = 8;
inline constexpr index least_slots_bytes = 16 * kib * kib;

}  // namespace items

namespace planes {

/// A GPU's thread holds a map's results for this many points in registers, until all the old
/// values of its line have been read. Fewer would not repay preparing the line.
BKMA_DETAIL_INLINE constexpr int held_points(index element_bytes) {
  return element_bytes <= 8 ? 32 : 8;
}
/// That takes 128 registers, which leaves room for this many threads.
inline constexpr int most_threads = 512;
inline constexpr index registers = 128;
inline constexpr index least_threads = 128;
/// Fewer threads for each line of a sweep do not repay summarising their pieces first.
inline constexpr index least_lanes = 5;
/// On shorter lines, too many of a weighted sum's blocks cross an end, where each read is checked.
inline constexpr index least_summed_length = 80;
/// Shorter rows could waste most of each access to memory.
inline constexpr index least_columns = 8;
/// Small planes share a tile of this size.
inline constexpr index tile_bytes = 32 * kib;
/// A smaller tile, or a smaller block on a CPU, costs more to set up than a second pass does.
inline constexpr index least_tile_bytes = 2 * kib;
inline constexpr index least_block_bytes = 16 * kib;
/// A CPU's block takes this fraction of the cache at most, as the steps have buffers beside it.
inline constexpr index blocks_in_cache = 2;
/// Small planes share a block of this size.
inline constexpr index block_bytes = 128 * kib;
/// With fewer blocks for each thread, some threads would idle for much of the pass.
inline constexpr index least_blocks_per_thread = 4;

}  // namespace planes

namespace split {

/// A batch of split lines stays in the cache through all its steps, beside those in flight.
inline constexpr index cpu_batch_bytes = 128 * kib;
/// Several threads are woken for each of its calls, so each needs more of it than a lone one does.
inline constexpr index shared_cpu_batch_bytes = 512 * kib;
/// A GPU waits for the host at each message, which a smaller batch would not repay.
inline constexpr index least_gpu_batch_bytes = 4 * kib * kib;
inline constexpr index most_gpu_batch_bytes = 256 * kib * kib;
/// A batch has lines enough to fill a CPU's vectors, or long rows if the lines interleave.
inline constexpr index least_batch_lines = 16;
inline constexpr index least_interleaved_batch_lines = 128;
/// With this many batches for each rank, a relay's ranks idle for an eighth of the time.
inline constexpr index batches_per_rank = 16;
/// With fewer, the ranks gain more from summarising their blocks at the same time.
inline constexpr index least_relayed_batches_per_rank = 2;
/// Batches in flight: one whose halos are on their way beside the one being computed, and a spare.
inline constexpr index least_slots = 3;
inline constexpr index most_slots = 32;
/// The values in an item of a copy to or from a buffer.
inline constexpr index copied_points = 4096;
/// A block up to this many reaches long is copied whole between its halos. Longer ones are
/// computed in place, and their two edges apart.
inline constexpr index reaches_in_copied_block = 32;

}  // namespace split

namespace mpi {

/// The two buffers of a distributed array then add about 3% to it.
inline constexpr index buffers_in_share = 64;
/// A shorter message would be mostly latency. With very many ranks the buffers grow to keep this,
/// until a share goes in `fewest_rounds`.
inline constexpr index least_message_bytes = 128 * kib;
inline constexpr index fewest_rounds = 4;
/// Both buffers stay in the cache between packing, sending and unpacking.
inline constexpr index cpu_buffer_bytes = 2 * kib * kib;
/// Each round waits for the card, which is little beside moving this much.
inline constexpr index gpu_buffer_bytes = 256 * kib * kib;

}  // namespace mpi
}  // namespace bkma::detail::tuning
