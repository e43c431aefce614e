// Combines sliding windows on a GPU, where a thread has too few of them to repay reading a wide
// one.
//
//     | tails | whole blocks                  | rest | heads |
//
// A thread takes a block of neighbouring windows. They share all but their tails and heads, as in
// van Herk's and Gil and Werman's method. The threads of a line first summarise its blocks in a
// tree, so the whole blocks cost only a few operations for each level.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/tile.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail::gpu {

/// Enough to leave few summaries for a window at the top. Narrow windows need no tree.
template <class I>
BKMA_DETAIL_INLINE int tree_levels(I width) {
  I count = width / tuned::window_block - 1;
  int levels = count > 1 ? 1 : 0;
  BKMA_DETAIL_NO_UNROLL
  for (; count > tuned::most_top_summaries; count = (count >> tuned::tree_radix_bits) - 1) ++levels;
  return levels;
}

/// The lowest level's summaries, for this many windows in a row.
template <class I>
BKMA_DETAIL_INLINE constexpr I tree_leaves(I windows, I width) {
  return (windows - 1) / tuned::window_block + width / tuned::window_block;
}

/// The room for all levels, in summaries.
template <class I>
BKMA_DETAIL_INLINE I tree_room(I windows, I width) {
  const I leaves = tree_leaves(windows, width);
  return tree_levels(width) > 1 ? leaves + leaves / ((1 << tuned::tree_radix_bits) - 1) : leaves;
}

/// The points of a line on chip, counted from the first window's start.
template <class T>
struct points_on_chip {
  /// Calls `use` with a cursor, whose `next(advances)` gives the address of each of `count` points.
  template <class Use>
  BKMA_DETAIL_GPU void read(int first, int /*count*/, const Use& use) const {
    use(stepping<const T, int>(start + first * pitch, pitch));
  }

  const T* start;
  int pitch;
};

/// The same for a line in device memory, which has no margins.
template <class T>
struct points_in_memory {
  struct checked_cursor {
    BKMA_DETAIL_GPU const T* next(bool advances = true) {
      value = whole[point];
      point += advances ? 1 : 0;
      return &value;
    }

    const line<T>& whole;
    index point;
    T value;
  };

  template <class Use>
  BKMA_DETAIL_GPU void read(index first, index count, const Use& use) const {
    first += offset;
    if (first < 0 || first + count > whole.size()) return use(checked_cursor{whole, first, T{}});
    use(stepping<const T, index>(&whole.values()[first], whole.values().stride()));
  }

  const line<T>& whole;
  index offset;
};

/// The tree's summaries lie `pitch` apart.
template <class T, class Op, class Points, class I>
struct window_tree {
  using summary = std::remove_cvref_t<decltype(std::declval<const Op&>().start())>;
  static constexpr int size = tuned::window_block;
  static constexpr int radix = 1 << tuned::tree_radix_bits;

  /// Aligned as far as its size allows, so that it moves in few accesses.
  struct alignas(greater<index>(alignof(summary), lesser<index>(sizeof(summary) & -sizeof(summary),
                                                                tuned::wide_bytes))) node {
    summary value;
  };

  /// Makes every `step`-th summary of a level, once the level below is complete.
  BKMA_DETAIL_GPU void fill(int level, I first, I step) const {
    if (level == 0) {
      BKMA_DETAIL_NO_UNROLL
      for (I k = first; k < leaves; k += step) nodes[k * pitch] = {of_block(k)};
      return;
    }
    node* below = nodes;
    I count = leaves;
    BKMA_DETAIL_NO_UNROLL
    for (int k = 1; k < level; ++k, count = parent_of(count)) below += count * pitch;
    BKMA_DETAIL_NO_UNROLL
    for (I k = first; k < parent_of(count); k += step)
      below[(count + k) * pitch] = {of_children(below + k * pitch * radix)};
  }

  /// Gives the results of a block's first `count` windows. It reads no point before the block.
  BKMA_DETAIL_GPU void combine(I block, int count, T* results) const {
    const I first = block * size;
    if (width < size) return combine_narrow(first, count, results);
    const I whole = levels > 0 ? width / size : 1;
    summary shared = levels > 0 ? of_blocks(block + 1, block + whole) : op.start();
    const I rest = width - whole * size;
    T own[size];
    load_block(first, own);
    T heads[size];
    points.read(first + whole * size, rest + size, [&](auto cursor) {
      BKMA_DETAIL_NO_UNROLL
      for (I left = rest; left > 0; --left)
        shared = op.combine(shared, op.summarise(*cursor.next()));
      BKMA_UNROLL
      for (int k = 1; k < size; ++k) {
        const T* head = cursor.next();
        heads[k] = k < count ? *head : own[k];
      }
    });
    summary tails[size];
    BKMA_UNROLL
    for (int k = size - 1; k >= 0; --k)
      tails[k] = shared = op.combine(op.summarise(own[k]), shared);
    results[0] = static_cast<T>(op.finish(shared));
    summary head = op.summarise(heads[1]);
    BKMA_UNROLL
    for (int k = 1; k < size; ++k) {
      if (k > 1) head = op.combine(head, op.summarise(heads[k]));
      results[k] = static_cast<T>(op.finish(op.combine(tails[k], head)));
    }
  }

  BKMA_DETAIL_GPU static I parent_of(I place) { return place >> tuned::tree_radix_bits; }

  BKMA_DETAIL_GPU void load_block(I first, T* values) const {
    points.read(first, size, [&](auto cursor) {
      BKMA_UNROLL
      for (int k = 0; k < size; ++k) values[k] = *cursor.next();
    });
  }

  BKMA_DETAIL_GPU summary of_block(I block) const {
    T values[size];
    load_block(block * size, values);
    summary all = op.summarise(values[0]);
    BKMA_UNROLL
    for (int k = 1; k < size; ++k) all = op.combine(all, op.summarise(values[k]));
    return all;
  }

  BKMA_DETAIL_GPU summary of_children(const node* children) const {
    summary all = node(children[0]).value;
    BKMA_UNROLL
    for (int k = 1; k < radix; ++k) all = op.combine(all, node(children[k * pitch]).value);
    return all;
  }

  /// Each level gives the summaries at both ends that have no parent inside the range.
  BKMA_DETAIL_GPU summary of_blocks(I first, I last) const {
    summary before = op.start();
    summary after = op.start();
    const node* own = nodes;
    I count = leaves;
    BKMA_DETAIL_NO_UNROLL
    for (int level = 1; level < levels; ++level) {
      stepping<const node, I> rising(own + first * pitch, pitch);
      stepping<const node, I> falling(own + (last - 1) * pitch, -pitch);
      const auto leading = static_cast<int>(-first & (radix - 1));
      const auto trailing = static_cast<int>(last & (radix - 1));
      BKMA_UNROLL
      for (int k = 0; k + 1 < radix; ++k) {
        if (k < leading) before = op.combine(before, node(*rising.next()).value);
        if (k < trailing) after = op.combine(node(*falling.next()).value, after);
      }
      own += count * pitch;
      count = parent_of(count);
      first = parent_of(first + radix - 1);
      last = parent_of(last);
    }
    stepping<const node, I> top(own + first * pitch, pitch);
    BKMA_DETAIL_UNROLL_TWICE
    for (int left = static_cast<int>(last - first); left > 0; --left)
      before = op.combine(before, node(*top.next()).value);
    return levels > 1 ? op.combine(before, after) : before;
  }

  /// Windows that are narrower than a block have no point in common, and share only their loads.
  BKMA_DETAIL_GPU void combine_narrow(I first, int count, T* results) const {
    const int all_points = count + static_cast<int>(width) - 1;
    T values[2 * size - 2];
    points.read(first, all_points, [&](auto cursor) {
      BKMA_UNROLL
      for (int k = 0; k < 2 * size - 2; ++k) values[k] = *cursor.next(k + 1 < all_points);
    });
    summary held[2 * size - 2];
    summary all[size];
    BKMA_UNROLL
    for (int k = 0; k < size; ++k) all[k] = held[k] = op.summarise(values[k]);
    BKMA_UNROLL
    for (int point = 1; point + 1 < size; ++point) {
      if (point >= width) break;
      held[size - 1 + point] = op.summarise(values[size - 1 + point]);
      BKMA_UNROLL
      for (int k = 0; k < size; ++k) all[k] = op.combine(all[k], held[point + k]);
    }
    BKMA_UNROLL
    for (int k = 0; k < size; ++k) results[k] = static_cast<T>(op.finish(all[k]));
  }

  const Op& op;
  Points points;
  I width;
  node* nodes;
  I pitch;
  I leaves;
  int levels;
};

/// Stores the first `count` of a block's results.
template <class Stored, class Stride, class T>
BKMA_DETAIL_GPU void store_block(Stored* first, Stride stride, const T* results, int count) {
  stepping<Stored, Stride> places(first, stride);
  BKMA_UNROLL
  for (int k = 0; k < tuned::window_block; ++k) {
    Stored* place = places.next();
    if (k < count) *place = convert<Stored>(results[k]);
  }
}

}  // namespace bkma::detail::gpu
BKMA_DETAIL_END_OPERATOR_CALLS
