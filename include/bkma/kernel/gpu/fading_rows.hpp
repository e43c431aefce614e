// Sweeps the rows of a tile in place, for a sweep that fades. Each lane takes one piece of its
// line, and finds the state that enters it by warming up on the rows before. That needs no
// summaries, and is less work than they are if the pieces are longer than the fade.
#pragma once

#include <bkma/kernel/gpu/row_walk.hpp>

namespace bkma::detail::gpu {

/// Flags on chip: one for each thread whose piece has ended with a state that is not finite, and
/// one that stays set once any has.
template <class Group>
struct spoiled_pieces {
  BKMA_DETAIL_GPU bool& any() const { return of(group.size()); }
  BKMA_DETAIL_GPU bool& of(int thread) const {
    return reinterpret_cast<bool*>(group.on_chip() + tile.exchange_at)[thread];
  }

  const Group& group;
  const tile_layout& tile;
};

template <class Group, class Work>
class fading_sweeper {
  using T = typename Work::element;
  using state = typename Work::state;
  using walk = row_walk<Work, operands_in_place<typename Work::line_type>>;

 public:
  /// The seat is one across lines.
  BKMA_DETAIL_GPU fading_sweeper(const Group& group, const typename Work::line_type& line,
                                 const tile_layout& tile, const seat& place,
                                 const chip_line<T>& values, int rows)
      : group_(group),
        line_(line),
        tile_(tile),
        place_(place),
        write_{values.rows, values.pitch, false},
        rows_(values, {line, values.origin}, rows),
        count_(rows) {
    const int piece = walk::staggered(tile.by_lanes.quotient(rows + tile.lanes - 1), tile);
    first_ = place.active ? lesser(place.lane * piece, rows) : rows;
    last_ = lesser(first_ + piece, rows);
  }

  /// For all threads; ends with a barrier. Returns whether any piece in the group has ever been
  /// spoiled, after which `spread` must be called.
  BKMA_DETAIL_GPU bool sweep(state carried, int fade) const {
    auto step = [&](const T& value, index i, const auto& operands) {
      return Work::step(line_, carried, value, i, operands);
    };
    if (first_ < last_) rows_.read(greater(first_ - fade, 0), first_, step);
    group_.barrier();
    rows_.update(first_, last_, step, write_);
    spoiled_pieces<Group> flags{group_, tile_};
    const bool spoiled = first_ < last_ && !Work::is_finite(line_, carried);
    flags.of(group_.thread()) = spoiled;
    if (spoiled) flags.any() = true;
    group_.barrier();
    return flags.any();
  }

  /// For all threads; ends with a barrier. Makes NaN the pieces that follow a spoiled one, and
  /// returns whether this line has any.
  BKMA_DETAIL_GPU bool spread() const {
    const int lines = tile_.slabs * tile_.columns;
    int lane = place_.active ? 0 : tile_.lanes;
    while (lane < tile_.lanes &&
           !spoiled_pieces<Group>{group_, tile_}.of(group_.thread() + (lane - place_.lane) * lines))
      ++lane;
    BKMA_DETAIL_NO_UNROLL
    for (int k = lane < place_.lane ? first_ : last_; k < last_; ++k)
      write_(Work::place(k, count_), convert<T>(same_bits<float>(0x7fc00000U)));
    group_.barrier();
    return lane < tile_.lanes;
  }

 private:
  const Group& group_;
  const typename Work::line_type& line_;
  const tile_layout& tile_;
  const seat& place_;
  line_writer<T, T, int> write_;
  walk rows_;
  int count_;
  int first_;
  int last_;
};

}  // namespace bkma::detail::gpu
