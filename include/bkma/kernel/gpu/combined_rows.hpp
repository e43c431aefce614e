// A map that combines its windows, on rows that are on chip with their margins.
#pragma once

#include <bkma/kernel/gpu/map_points.hpp>
#include <bkma/kernel/gpu/window_tree.hpp>

namespace bkma::detail::gpu {

/// How many rows before its old value a result waits, if the group stores the results together.
/// No later window reads that row, and whole words keep their alignment.
BKMA_DETAIL_INLINE constexpr index gathered_lead(index margin, index element_bytes) {
  return round_up(margin, wide_count(element_bytes));
}

/// All threads of the group must make one, and call the same function of it.
template <class Group, class Work>
class combined_rows {
  using T = typename Work::element;
  using line_op = std::remove_cvref_t<decltype(Work::line_type::op)>;
  using tree = window_tree<T, line_op, points_on_chip<T>, int>;

 public:
  BKMA_DETAIL_GPU combined_rows(const Group& group, const Work& work,
                                const typename Work::line_type& line, const tile_layout& tile,
                                const seat& place, const chip_line<T>& old, int rows)
      : group_(group),
        tile_(tile),
        place_(place),
        old_(old),
        rows_(rows),
        keeps_reach_(work.keeps_reach(work.offset(line))),
        tree_{line.op,
              {&old[keeps_reach_ ? static_cast<int>(work.offset(line)) : 0], old.pitch},
              static_cast<int>(work.width()),
              reinterpret_cast<typename tree::node*>(
                  group.on_chip() + tile.scratch_at +
                  (place.active ? place.tile_slab * tile.tree_pitch : 0)) +
                  place.tile_column,
              tile.columns,
              rows > 0 ? tree_leaves(rows, static_cast<int>(work.width())) : 0,
              tree_levels(static_cast<int>(work.width()))} {
    BKMA_DETAIL_NO_UNROLL
    for (int level = 0; level < tree_.levels; ++level) {
      if (place.active && keeps_reach_) tree_.fill(level, place.lane, tile.lanes);
      group.barrier();
    }
  }

  /// A line whose window breaks the reach keeps its old values.
  BKMA_DETAIL_GPU bool breaks_reach() const { return place_.active && !keeps_reach_; }

  /// `write` must not change the old values.
  template <class Writer>
  BKMA_DETAIL_GPU void map(const Writer& write) const {
    in_rounds(false, write.rows, write.stride);
  }

  /// For the last step, whose rows start at `plane` and are the array's from `point` on. In a
  /// narrow tile each thread's own stores would fill a small part of many sectors, so the results
  /// are first gathered on chip.
  template <class Output>
  BKMA_DETAIL_GPU void map_to_array(const batch& lines, const tile_origin& origin, T* plane,
                                    index point) const {
    if (tile_.stores_directly || lines.output_length != lines.sizes.length) {
      const index stride = lines.output.strides.point;
      return in_rounds(
          false, lines.output.line<Output>(place_.slab, place_.column) + point * stride, stride);
    }
    plane -= static_cast<int>(gathered_lead(tile_.margin, sizeof(T))) * tile_.row_pitch;
    in_rounds(true, plane + place_.offset, tile_.row_pitch);
    group_.barrier();
    row_copier<Output, T>(lines.output, tile_.stores, group_.thread(), origin)
        .store(group_, plane, point, rows_);
  }

 private:
  /// In a round, each lane takes one block.
  template <class Stored, class Stride>
  BKMA_DETAIL_GPU void in_rounds(bool overwrites, Stored* to, Stride stride) const {
    constexpr int size = tuned::window_block;
    BKMA_DETAIL_NO_UNROLL
    for (int round = 0; round * size < rows_; round += tile_.lanes) {
      const int block = round + place_.lane;
      const int count = place_.active ? rows_ - block * size : 0;
      T results[size] = {};
      if (count > 0 && keeps_reach_) {
        tree_.combine(block, lesser(count, size), results);
      } else if (count > 0) {
        BKMA_UNROLL
        for (int k = 0; k < size; ++k) results[k] = old_[block * size + lesser(k, count - 1)];
      }
      if (overwrites) group_.barrier();
      if (count > 0) store_block(to + block * size * stride, stride, results, count);
    }
  }

  const Group& group_;
  const tile_layout& tile_;
  const seat& place_;
  chip_line<T> old_;
  int rows_;
  bool keeps_reach_;
  tree tree_;
};

}  // namespace bkma::detail::gpu
