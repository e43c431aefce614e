// Moves the rows of a tile between an array and the chip, converting them if the types differ.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/group_memory.hpp>
#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// Elements that move in one access, or in several if they are more than a wide word.
template <class T, int Count>
struct alignas(Count > 1 && (sizeof(T) & (sizeof(T) - 1)) == 0
                   ? lesser<std::size_t>(Count * sizeof(T), tuned::wide_bytes)
                   : alignof(T)) element_run {
  T values[Count];
};

template <class To, class From, int... K>
BKMA_DETAIL_GPU void store_converted(To* to, const From* values, std::integer_sequence<int, K...>) {
  *reinterpret_cast<element_run<To, sizeof...(K)>*>(to) = {{convert<To>(values[K])...}};
}

/// Stores `Count` values as another type, at an address that is aligned for all of them.
template <int Count, class To, class From>
BKMA_DETAIL_GPU void store_converted(To* to, const From* values) {
  store_converted(to, values, std::make_integer_sequence<int, Count>{});
}

/// One thread's share of copying rows between an array and a tile. It keeps to one place in a row,
/// and steps down the rows of one slab, or of several if they are short.
template <class Stored, class T>
class row_copier {
  static constexpr int wide_elements = wide_count(sizeof(T));
  static constexpr bool same_type = std::is_same_v<Stored, T>;

 public:
  BKMA_DETAIL_GPU row_copier(const folded_array& array, bool wide, int thread,
                             const tile_layout& tile, const tile_origin& origin)
      : array_(array), tile_(tile), wide_(wide) {
    const int count = wide ? wide_elements : 1;
    const int slab = tile.by_copiers.quotient(thread);
    const int first = (thread - slab * tile.copy_lanes * tile.columns) * count;
    row_ = tile.by_columns.quotient(first);
    const int column = first - row_ * tile.columns;
    slabs_left_ = slab < tile.copy_slabs && column < origin.columns ? origin.slabs - slab : 0;
    on_chip_ = slab * tile.slab_pitch + row_ * tile.row_pitch + column;
    in_array_ = array.strides.slab(origin.slab + slab) +
                (origin.column + column) * array.strides.column + row_ * array.strides.point;
  }

  /// Starts copying `rows` rows, from point `first` of the array on, to `chip`.
  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, T* chip, index first, int rows) const {
    if (wide_) {
      start_load<wide_elements>(group, chip, first, rows);
    } else {
      start_load<1>(group, chip, first, rows);
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, T* chip, index first, int rows) const {
    if (wide_) {
      walk<wide_elements>(chip, first, rows,
                          [&](T* from, Stored* to) { store<wide_elements>(group, to, from); });
    } else {
      walk<1>(chip, first, rows, [&](T* from, Stored* to) { store<1>(group, to, from); });
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& group, T* chip, int rows) const {
    if (wide_)
      walk<wide_elements>(chip, 0, rows, [&](T*, Stored* from) { group.prefetch(from, 0); });
  }

 private:
  BKMA_DETAIL_GPU Stored* stored() const { return static_cast<Stored*>(array_.data); }

  template <int Count, class Group>
  BKMA_DETAIL_GPU static void store([[maybe_unused]] const Group& group, Stored* to,
                                    const T* from) {
    if constexpr (same_type) {
      group.template copy<Count>(to, from);
    } else {
      element_run<T, Count> held = *reinterpret_cast<const element_run<T, Count>*>(from);
      store_converted<Count>(to, held.values);
    }
  }

  template <int Count, class Group>
  BKMA_DETAIL_GPU void start_load([[maybe_unused]] const Group& group, T* chip, index first,
                                  int rows) const {
    if constexpr (Group::asynchronous && same_type) {
      walk<Count>(chip, first, rows,
                  [&](T* to, Stored* from) { group.template start_copy<Count>(to, from); });
    } else {
      // These copies pass through registers, where several can wait at once.
      using unconverted = std::conditional_t<Count == 1, T, group_memory::wide_value>;
      using loaded = std::conditional_t<same_type, unconverted, element_run<Stored, Count>>;
      constexpr int in_flight = sizeof(loaded) > tuned::wide_bytes ? 1
                                : sizeof(Stored) < sizeof(T)       ? 2 * tuned::loads_in_flight
                                                                   : tuned::loads_in_flight;
      each_slab(first, [&](int on_chip, index in_array) {
        load_then_use<in_flight>(
            0, rows - row_, tile_.copy_lanes * Count,
            [&](int row) {
              return loaded(*reinterpret_cast<const loaded*>(stored() + in_array +
                                                             row * array_.strides.point));
            },
            [&](int row, const loaded& value) {
              T* to = chip + on_chip + row * tile_.row_pitch;
              if constexpr (same_type) {
                *reinterpret_cast<loaded*>(to) = value;
              } else {
                store_converted<Count>(to, value.values);
              }
            });
      });
    }
  }

  template <int Count, class Copy>
  BKMA_DETAIL_GPU void walk(T* chip, index first, int rows, const Copy& copy) const {
    const int row_step = tile_.copy_lanes * Count;
    each_slab(first, [&](int on_chip, index in_array) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = row_; row < rows; row += row_step) {
        copy(chip + on_chip, stored() + in_array);
        on_chip += row_step * tile_.row_pitch;
        in_array += row_step * array_.strides.point;
      }
    });
  }

  /// Calls visit(offset on chip, offset in the array) for this thread's first element of each slab.
  template <class Visit>
  BKMA_DETAIL_GPU void each_slab(index first, const Visit& visit) const {
    index in_array = in_array_ + first * array_.strides.point;
    int on_chip = on_chip_;
    BKMA_DETAIL_NO_UNROLL
    for (int left = slabs_left_; left > 0; left -= tile_.copy_slabs) {
      visit(on_chip, in_array);
      on_chip += tile_.copy_slabs * tile_.slab_pitch;
      in_array += tile_.copy_slabs * array_.strides.slab.outer_stride;
    }
  }

  const folded_array& array_;
  const tile_layout& tile_;
  index in_array_;
  int on_chip_;
  int row_;
  int slabs_left_;
  bool wide_;
};

}  // namespace bkma::detail::gpu
