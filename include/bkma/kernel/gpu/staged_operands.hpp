// A streamed sweep's per-point operands, which are copied on chip with each chunk of its lines.
#pragma once

#include <bkma/kernel/gpu/row_copier.hpp>
#include <bkma/kernel/tuple.hpp>

namespace bkma::detail::gpu {

template <std::size_t I, class Operand>
inline constexpr bool is_staged = I < most_staged_operands && can_be_staged<Operand>;

/// One stage's operands for one thread. The chunk starts at `point` on the tile's first line, and
/// at `own_point` on this thread's.
template <class Line, class Operands>
class staged_operands;

template <class Line, std::size_t... I, class... Operands>
class staged_operands<Line, indexed_tuple<std::index_sequence<I...>, Operands...>> {
  using all_operands = indexed_tuple<std::index_sequence<I...>, Operands...>;

 public:
  BKMA_DETAIL_GPU staged_operands(const kernel_arguments& given, const all_operands& operands,
                                  const Line& line, const tile_origin& origin, const seat& place,
                                  [[maybe_unused]] std::byte* stage, index point, index own_point)
      : given_(given),
        operands_(operands),
        line_(line),
        origin_(origin),
        place_(place),
        point_(point),
        own_point_(own_point),
        planes_{plane_in<I, Operands>(stage)...} {}

  template <class Group>
  BKMA_DETAIL_GPU void start_load([[maybe_unused]] const Group& group,
                                  [[maybe_unused]] int rows) const {
    (start_load<I, Operands>(group, rows), ...);
  }

  /// What `prepared_line::operands_at` gives for this row of the chunk.
  BKMA_DETAIL_GPU auto operator()([[maybe_unused]] int row) const {
    return tuple_of(fetch_row<I, Operands>(row)...);
  }

 private:
  template <class Operand>
  using value_of = std::remove_const_t<std::remove_pointer_t<decltype(Operand::data)>>;

  /// Point 0 of the tile's first line.
  template <std::size_t K>
  BKMA_DETAIL_GPU auto* in_array() const {
    const auto& operand = element<K>(operands_);
    return operand.data + operand.lines(origin_.slab * given_.lines.sizes.columns + origin_.column);
  }

  template <std::size_t K, class Operand>
  BKMA_DETAIL_GPU std::byte* plane_in([[maybe_unused]] std::byte* stage) const {
    if constexpr (is_staged<K, Operand>) {
      constexpr auto bytes = static_cast<int>(sizeof(value_of<Operand>));
      const copy_pattern& how = given_.staged[K].copies;
      stage += given_.staged[K].at;
      if (how.unit == copy_unit::ragged_word)
        stage += bytes * phase_of<wide_count(bytes)>(in_array<K>() + point_ * how.row_stride);
    }
    return stage;
  }

  template <std::size_t K, class Operand>
  BKMA_DETAIL_GPU auto& on_chip(int row) const {
    const staged_operand& how = given_.staged[K];
    auto* first = reinterpret_cast<value_of<Operand>*>(planes_[K]) +
                  place_.tile_slab * how.slab_pitch + place_.tile_column * how.column_pitch;
    return first[row * how.row_pitch];
  }

  template <std::size_t K, class Operand>
  BKMA_DETAIL_GPU auto fetch_row(int row) const {
    if constexpr (is_staged<K, Operand>) {
      return input_at<value_of<Operand>>{on_chip<K, Operand>(row)};
    } else {
      return fetch(element<K>(line_.point_operands), own_point_ + row);
    }
  }

  template <std::size_t K, class Operand, class Group>
  BKMA_DETAIL_GPU void start_load([[maybe_unused]] const Group& group,
                                  [[maybe_unused]] int rows) const {
    if constexpr (is_staged<K, Operand>) {
      using V = value_of<Operand>;
      const staged_operand& how = given_.staged[K];
      if (how.row_pitch == 0) rows = 1;
      if (how.by_lines) {
        BKMA_DETAIL_NO_UNROLL
        for (int row = place_.active ? place_.lane : rows; row < rows; row += given_.tile.lanes) {
          group.template start_copy<1>(&on_chip<K, Operand>(row),
                                       &element<K>(line_.point_operands)[own_point_ + row]);
        }
        return;
      }
      tile_origin held = origin_;
      if (how.slab_pitch == 0) held.slabs = 1;
      if (how.column_pitch == 0) held.columns = 1;
      row_copier<const V, V>(in_array<K>(), how.copies, group.thread(), held)
          .template start_load<false>(group, reinterpret_cast<V*>(planes_[K]), point_, rows);
    }
  }

  const kernel_arguments& given_;
  const all_operands& operands_;
  const Line& line_;
  const tile_origin& origin_;
  const seat& place_;
  index point_;
  index own_point_;
  std::byte* planes_[sizeof...(I) + 1];
};

}  // namespace bkma::detail::gpu
