// Sweeps a long line in one trip through memory. Each group holds one chunk, publishes its summary,
// and combines those of the chunks before it into the state that enters its own.
//
// The summaries form a tree. Write a chunk's number in base `radix`: if its lowest n digits are all
// the highest, it ends a block of radix^n chunks, and publishes the summary of that whole block. A
// chunk then reads as many summaries as the sum of its digits. Which ones depends on its number
// alone, so the results have the same bits in every run.
//
// Groups take their chunks by ticket, in the sweep's order. So a group only ever waits for ones
// that have started, whatever order the device starts them in.
#pragma once

#include <bkma/kernel/gpu/sweep_steps.hpp>
#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// The scratch has the ticket counter, then a flag for each group, and then the summaries.
BKMA_DETAIL_INLINE constexpr index relay_flag_bytes(index groups) {
  return round_up((groups + 1) * index{sizeof(unsigned)}, tuned::row_bytes);
}

/// For all threads of the group.
template <class Group>
BKMA_DETAIL_GPU index take_relay_ticket(const Group& group, const kernel_arguments& given) {
  auto* mine = reinterpret_cast<unsigned*>(group.on_chip() + given.tile.exchange_at);
  if (group.thread() == 0) *mine = group.take_ticket(reinterpret_cast<unsigned*>(given.scratch));
  group.barrier();
  return *mine;
}

/// Tickets count the tiles of all lines' first chunks, then those of their second ones, and so on.
/// The launch's part has the number of such tiles as its width.
template <class Group, class Work>
class relay {
  using state = typename Work::state;
  using summary = typename Work::summary;

 public:
  BKMA_DETAIL_GPU relay(const Group& group, const kernel_arguments& given,
                        const typename Work::line_type& line, const seat& place, index ticket)
      : group_(group),
        given_(given),
        line_(line),
        place_(place),
        chunk_(ticket),
        flags_(reinterpret_cast<unsigned*>(given.scratch) + 1 +
               given.part.width.take_digit(chunk_)),
        bits_(tile_lines() < tuned::sweep_lines ? tuned::relay_digit_bits
                                                : tuned::wide_relay_digit_bits) {}

  /// For all threads of the group. Takes the state that enters the line, and a function that gives
  /// the summary of this chunk.
  template <class Own>
  BKMA_DETAIL_GPU state entering(state carried, const Own& own) const {
    int level = 0;
    while (digit(level) == highest_digit()) ++level;
    int before_block = 0;
    for (int higher = level; (chunk_ >> (higher * bits_)) > 0; ++higher)
      before_block += digit(higher);
    const int in_block = level * highest_digit();

    // The summary of the block that this chunk ends goes out before the wait for any earlier block,
    // or each would wait for the one before it.
    summary block{};
    BKMA_DETAIL_NO_UNROLL
    for (int round = 0; round < 2; ++round) {
      const int count = round == 0 ? in_block : before_block;
      summary found{};
      if (count > 0) found = gather(round * level, count);
      if (round == 0) {
        block = found;
        if (place_.active && place_.lane == 0) {
          summary mine = own();
          published(chunk_) = count > 0 ? combined(line_, block, mine) : mine;
        }
        group_.barrier();
        if (group_.thread() == 0) group_.raise(flag(chunk_));
      } else if (count > 0) {
        carried = advanced<Work>(line_, carried, found);
      }
    }
    return in_block > 0 ? advanced<Work>(line_, carried, block) : carried;
  }

 private:
  BKMA_DETAIL_GPU int tile_lines() const { return given_.tile.slabs * given_.tile.columns; }
  BKMA_DETAIL_GPU int highest_digit() const { return (1 << bits_) - 1; }

  BKMA_DETAIL_GPU int digit(int level) const {
    return static_cast<int>(chunk_ >> (level * bits_)) & highest_digit();
  }

  BKMA_DETAIL_GPU unsigned* flag(index chunk) const {
    return flags_ + chunk * given_.part.width.value();
  }

  BKMA_DETAIL_GPU summary& published(index chunk) const {
    return segment_value<summary>(given_.scratch + relay_flag_bytes(given_.last_group + 1), chunk,
                                  place_.line, given_.lines.sizes);
  }

  /// The chunk that ends the block which lies `back` blocks before the nearest, from this level up.
  BKMA_DETAIL_GPU index end_of_block(int level, int back) const {
    BKMA_DETAIL_NO_UNROLL
    for (; back >= digit(level); ++level) back -= digit(level);
    return (((chunk_ >> (level * bits_)) - back) << (level * bits_)) - 1;
  }

  /// The summary of the nearest `count` blocks from this level up. A line's lanes share the loads.
  BKMA_DETAIL_GPU summary gather(int level, int count) const {
    BKMA_DETAIL_NO_UNROLL
    for (int back = group_.thread(); back < count; back += group_.size())
      group_.await(flag(end_of_block(level, back)));
    group_.barrier();

    const int each = (count - 1) / lesser<int>(given_.tile.lanes, tuned::relay_lanes) + 1;
    auto* parts = reinterpret_cast<summary*>(group_.on_chip() + given_.tile.exchange_at) +
                  group_.size() + group_.thread() - place_.lane * tile_lines();
    const int first = place_.lane * each;
    summary all{};
    if (place_.active && first < count) {
      load_then_use(
          first, lesser(first + each, count), 1,
          [&](int k) { return published(end_of_block(level, count - 1 - k)); },
          [&](int k, const summary& next) {
            all = k == first ? next : combined(line_, all, next);
          });
      parts[place_.lane * tile_lines()] = all;
    }
    group_.barrier();

    if (!place_.active) return all;
    all = parts[0];
    BKMA_DETAIL_NO_UNROLL
    for (int part = 1; part * each < count; ++part)
      all = combined(line_, all, parts[part * tile_lines()]);
    return all;
  }

  const Group& group_;
  const kernel_arguments& given_;
  const typename Work::line_type& line_;
  const seat& place_;
  /// Counted in the sweep's order.
  index chunk_;
  unsigned* flags_;
  int bits_;
};

}  // namespace bkma::detail::gpu
