// Operators' tables on chip. The sweeps' `point_table`s lie one after the other, each with room for
// all the rows that a tile can hold.
#pragma once

#include <bkma/kernel/choice.hpp>
#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

template <class Work>
concept with_table = Work::has_table;

template <class Work>
inline constexpr bool may_have_table = with_table<Work>;

template <class... Works>
inline constexpr bool may_have_table<choice_of<Works...>> = (with_table<Works> || ...);

template <class Work>
concept with_lookups = Work::has_lookups;

/// For all threads.
template <class Group, class V>
BKMA_DETAIL_GPU void start_loading_table(const Group& group, V* to, const V* from, int count) {
  const int threads = group.size();
  BKMA_DETAIL_NO_UNROLL
  for (int k = group.thread(); k < count; k += threads)
    group.template start_copy<1>(to + k, from + k);
}

/// A map's operator, which reads its `lookup_table` from the chip if it is there. One pointer
/// serves for both places, as a second copy of a map would cost more than such a load does.
template <class Group, class Op>
BKMA_DETAIL_GPU Op looking_up_on_chip(const Group& group, const tile_layout& tile, Op op) {
  if (tile.lookups_at > 0)
    op.table.data = reinterpret_cast<decltype(op.table.data)>(group.on_chip() + tile.lookups_at);
  return op;
}

template <class Group, class Work>
BKMA_DETAIL_GPU void start_loading_lookups([[maybe_unused]] const Group& group,
                                           [[maybe_unused]] const tile_layout& tile,
                                           [[maybe_unused]] const Work& work) {
  if constexpr (is_choice<Work>) {
    work.visit([&](const auto& chosen) { start_loading_lookups(group, tile, chosen); });
  } else if constexpr (with_lookups<Work>) {
    const auto& table = work.program.op.table;
    using V = std::remove_cvref_t<decltype(*table.data)>;
    if (tile.lookups_at > 0)
      start_loading_table(group, reinterpret_cast<V*>(group.on_chip() + tile.lookups_at),
                          table.data, static_cast<int>(table.size));
  }
}

/// Hands out the tables' places, step by step. Unless they are `Always` on chip, a sweep is
/// compiled for both places: a load that may be from either is slower than one from the chip.
template <bool Always>
class chip_tables {
 public:
  /// The tables' first values are those of point `first`.
  BKMA_DETAIL_GPU chip_tables(const tile_layout& tile, index first)
      : tile_(tile), first_(first), at_(tile.tables_at) {}

  /// For all threads. Starts copying the values of the points from `begin` to `end`.
  template <class Group, class Work>
  BKMA_DETAIL_GPU void start_load([[maybe_unused]] const Group& group,
                                  [[maybe_unused]] const Work& work, [[maybe_unused]] index begin,
                                  [[maybe_unused]] index end) {
    if constexpr (is_choice<Work> && may_have_table<Work>) {
      work.visit([&](const auto& chosen) { start_load(group, chosen, begin, end); });
    } else if constexpr (with_table<Work>) {
      if (!Always && at_ == 0) return;
      const auto* from = work.program.op.table.data + begin;
      auto* to = take<std::remove_cvref_t<decltype(*from)>>(group) + (begin - first_);
      start_loading_table(group, to, from, static_cast<int>(end - begin));
    }
  }

  /// Calls `use` with the work's line, whose operator reads its table from the chip if it is there.
  template <class Group, class Work, class Use>
  BKMA_DETAIL_GPU void with_line([[maybe_unused]] const Group& group,
                                 const typename Work::line_type& prepared, const Work& /*work*/,
                                 const Use& use) {
    if constexpr (with_table<Work>) {
      if (Always || at_ > 0) {
        auto op = prepared.op;
        op.table.data = take<std::remove_cvref_t<decltype(*op.table.data)>>(group) - first_;
        return use(typename Work::line_type{op, prepared.point_operands});
      }
    }
    if constexpr (!Always || !with_table<Work>) use(prepared);
  }

  /// Goes on to the next step's place, as `with_line` does.
  template <class Group, class Work>
  BKMA_DETAIL_GPU void pass_over([[maybe_unused]] const Group& group,
                                 [[maybe_unused]] const Work& work) {
    if constexpr (with_table<Work>)
      take<std::remove_cvref_t<decltype(*work.program.op.table.data)>>(group);
  }

 private:
  template <class V, class Group>
  BKMA_DETAIL_GPU V* take(const Group& group) {
    V* table = reinterpret_cast<V*>(group.on_chip() + at_);
    at_ += static_cast<int>(table_room(tile_.margin + tile_.chunk + tile_.margin_after, sizeof(V)));
    return table;
  }

  const tile_layout& tile_;
  index first_;
  int at_;
};

}  // namespace bkma::detail::gpu
