// A streamed sweep's per-point operands, which are copied on chip with each chunk of its lines.
#pragma once

#include <bkma/kernel/gpu/operand_rows.hpp>
#include <bkma/kernel/gpu/row_copier.hpp>

namespace bkma::detail::gpu {

/// Where a chunk is: its stage's memory, and its first point on the tile's first line and on this
/// thread's.
struct chunk_place {
  std::byte* stage;
  index point;
  index own_point;
  int rows;
};

/// One thread's part in bringing operand number K on chip. This one leaves it where it lies.
template <std::size_t K, class Operand,
          bool Staged = (K < most_staged_operands) && can_be_staged<Operand>>
class operand_stager {
 public:
  using rows = rows_in_place<on_line_t<Operand>>;

  BKMA_DETAIL_GPU operand_stager(int /*thread*/, const kernel_arguments& /*given*/,
                                 const Operand& /*operand*/, const tile_origin& /*origin*/,
                                 const seat& /*place*/) {}

  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& /*group*/, const on_line_t<Operand>& /*points*/,
                                  const chunk_place& /*chunk*/) const {}

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& /*group*/, index /*point*/, int /*count*/) const {}

  BKMA_DETAIL_GPU rows rows_of(const on_line_t<Operand>& points, const chunk_place& chunk) const {
    return {points, chunk.own_point};
  }
};

template <std::size_t K, class Operand>
class operand_stager<K, Operand, true> {
  using V = std::remove_const_t<std::remove_pointer_t<decltype(Operand::data)>>;

 public:
  using rows =
      std::conditional_t<std::is_same_v<on_line_t<Operand>, span<const V>>, rows_on_chip<V>,
                         nearby_rows<V, -margin_of<Operand>.before, margin_of<Operand>.after>>;

  BKMA_DETAIL_GPU operand_stager(int thread, const kernel_arguments& given, const Operand& operand,
                                 const tile_origin& origin, const seat& place)
      : given_(given),
        place_(place),
        copier_(
            operand.data,
            operand.data + operand.lines(origin.slab * given.lines.sizes.columns + origin.column),
            how().copies, thread, held_part(origin)),
        offset_(place.tile_slab * how().slab_pitch + place.tile_column * how().column_pitch) {}

  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, const span<const V>& points,
                                  const chunk_place& chunk) const {
    const bool repeats = how().row_pitch == 0;
    const int lowest = repeats ? 0 : lowest_row(chunk);
    const int end = repeats ? 1 : end_row(chunk);
    if (!how().by_lines) {
      return copier_.template start_load<false>(group, plane_of(chunk) + lowest * how().row_pitch,
                                                chunk.point + lowest, end - lowest);
    }
    rows own = rows_of(points, chunk);
    BKMA_DETAIL_NO_UNROLL
    for (int row = place_.active ? lowest + place_.lane : end; row < end; row += given_.tile.lanes)
      group.template start_copy<1>(own.first + row * own.pitch, &points[chunk.own_point + row]);
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& group, index point, int count) const {
    if (how().row_pitch != 0 && !how().by_lines) copier_.prefetch(group, point, count);
  }

  BKMA_DETAIL_GPU rows rows_of(const span<const V>& /*points*/, const chunk_place& chunk) const {
    const rows_on_chip<V> own{plane_of(chunk) + offset_, how().row_pitch};
    if constexpr (std::is_same_v<rows, rows_on_chip<V>>) {
      return own;
    } else {
      return {own, lowest_row(chunk), end_row(chunk)};
    }
  }

 private:
  // The margins are not static members, as GCC's offload cannot return a type that has any.
  BKMA_DETAIL_GPU static int lowest_row(const chunk_place& chunk) {
    constexpr int before = margin_of<Operand>.before;
    return before == 0 ? 0 : -static_cast<int>(lesser<index>(before, chunk.own_point));
  }

  BKMA_DETAIL_GPU int end_row(const chunk_place& chunk) const {
    constexpr int after = margin_of<Operand>.after;
    if (after == 0) return chunk.rows;
    return static_cast<int>(
        lesser<index>(chunk.rows + after, given_.lines.sizes.length - chunk.own_point));
  }

  BKMA_DETAIL_GPU const staged_operand& how() const { return given_.staged[K]; }

  /// What the operand repeats is on chip once.
  BKMA_DETAIL_GPU tile_origin held_part(tile_origin origin) const {
    if (how().slab_pitch == 0) origin.slabs = 1;
    if (how().column_pitch == 0) origin.columns = 1;
    return origin;
  }

  BKMA_DETAIL_GPU V* plane_of(const chunk_place& chunk) const {
    return reinterpret_cast<V*>(chunk.stage + how().at) + copier_.phase(chunk.point);
  }

  const kernel_arguments& given_;
  const seat& place_;
  row_copier<const V, V> copier_;
  int offset_;
};

/// All the per-point operands of one thread's line.
template <class Operands>
class staged_operands;

template <std::size_t... K, class... Operands>
class staged_operands<indexed_tuple<std::index_sequence<K...>, Operands...>> {
 public:
  using rows = chunk_operands<typename operand_stager<K, Operands>::rows...>;

  BKMA_DETAIL_GPU staged_operands([[maybe_unused]] int thread,
                                  [[maybe_unused]] const kernel_arguments& given,
                                  [[maybe_unused]] const tuple<Operands...>& operands,
                                  [[maybe_unused]] const tile_origin& origin,
                                  [[maybe_unused]] const seat& place)
      : stagers_{
            {operand_stager<K, Operands>(thread, given, element<K>(operands), origin, place)}...} {}

  template <class Group, class Line>
  BKMA_DETAIL_GPU void start_load([[maybe_unused]] const Group& group,
                                  [[maybe_unused]] const Line& line,
                                  [[maybe_unused]] const chunk_place& chunk) const {
    (element<K>(stagers_).start_load(group, element<K>(line.point_operands), chunk), ...);
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch([[maybe_unused]] const Group& group, [[maybe_unused]] index point,
                                [[maybe_unused]] int count) const {
    (element<K>(stagers_).prefetch(group, point, count), ...);
  }

  template <class Line>
  BKMA_DETAIL_GPU rows rows_of([[maybe_unused]] const Line& line,
                               [[maybe_unused]] const chunk_place& chunk) const {
    return {tuple_of(element<K>(stagers_).rows_of(element<K>(line.point_operands), chunk)...)};
  }

 private:
  tuple<operand_stager<K, Operands>...> stagers_;
};

}  // namespace bkma::detail::gpu
