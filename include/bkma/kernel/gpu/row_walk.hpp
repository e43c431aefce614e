// One thread's way through some rows of a line on chip, in a sweep's order.
#pragma once

#include <bkma/kernel/gpu/map_points.hpp>

namespace bkma::detail::gpu {

/// Gives the operands of a line's rows from where they lie. Row 0 is point `origin`.
template <class Line>
struct operands_in_place {
  BKMA_DETAIL_GPU auto operator()(int row) const { return line.operands_at(origin + row); }

  template <int Count>
  BKMA_DETAIL_GPU static bool start_words_at(int /*row*/) {
    return true;
  }

  /// What gives the operands of `Count` rows, counted from this one.
  template <int Count>
  BKMA_DETAIL_GPU operands_in_place word_at(int row) const {
    return {line, origin + row};
  }

  /// The same for rows that need not be contiguous.
  template <int Count>
  BKMA_DETAIL_GPU operands_in_place batch_at(int row) const {
    return word_at<Count>(row);
  }

  /// For when a word's points have all been given their values.
  BKMA_DETAIL_GPU static void store() {}

  const Line& line;
  index origin;
};

/// Points are counted in the sweep's order. Contiguous rows are taken a wide word at a time, which
/// saves most of their loads, stores and address arithmetic.
template <class Work, class Operands>
class row_walk {
  using T = typename Work::element;
  BKMA_DETAIL_GPU static constexpr int wide() {
    return alignof(T) == sizeof(T) ? wide_count(sizeof(T)) : 1;
  }
  /// How many contiguous points a thread loads together. They fill one word or several.
  BKMA_DETAIL_GPU static constexpr int run_points() {
    return greater(wide(), +tuned::least_loaded_points);
  }

 public:
  BKMA_DETAIL_GPU row_walk(const chip_line<T>& values, const Operands& operands, int rows)
      : values_(values), operands_(operands), rows_(rows) {
    if constexpr (wide() > 1) {
      // A run may start at any word of the values, which for a narrower operand may be half a run.
      const int first = -phase_of<wide()>(values.rows);
      by_words_ = values.pitch == 1 && operands.template start_words_at<run_points()>(first) &&
                  (wide() == run_points() ||
                   operands.template start_words_at<run_points()>(first + wide()));
    }
  }

  /// The length for the pieces of neighbouring threads that starts them in different banks.
  BKMA_DETAIL_GPU static int staggered(int piece, const tile_layout& tile) {
    if (tile.columns * sizeof(T) >= tuned::row_bytes) return piece;
    return tile.row_pitch == 1 ? ((piece + wide() - 1) / wide() | 1) * wide() : piece | 1;
  }

  /// Calls use(value, position, operands) for the points from `first` to `last`.
  template <class Use>
  BKMA_DETAIL_GPU void read(int first, int last, const Use& use) const {
    walk<false>(
        first, last,
        [&](const T& value, index i, const auto& operands) {
          use(value, i, operands);
          return value;
        },
        [](int, const T&) {});
  }

  /// The same, and each point's new value is what `use` returns. Unless the rows are contiguous,
  /// `write(row, value)` may put it elsewhere.
  template <class Use, class Write>
  BKMA_DETAIL_GPU void update(int first, int last, const Use& use, const Write& write) const {
    walk<true>(first, last, use, write);
  }

  template <class Use>
  BKMA_DETAIL_GPU auto at(int k, const Use& use) const {
    return use(values_[row_of(k)], values_.origin + row_of(k), operands_(row_of(k)));
  }

 private:
  struct point {
    T value;
    typename Work::operands_type operands;
  };

  BKMA_DETAIL_GPU int row_of(int k) const { return Work::place(k, rows_); }

  /// How many points from the k-th on come before a whole word.
  BKMA_DETAIL_GPU int points_before_word(int k) const {
    if (!by_words_) return 0;
    const int phase = phase_of<wide()>(values_.rows + row_of(k));
    return (Work::is_backward ? phase + 1 : wide() - phase) % wide();
  }

  /// The single points before and after the others share their code.
  template <bool Writes, class Use, class Write>
  BKMA_DETAIL_GPU void walk(int k, int last, const Use& use, const Write& write) const {
    BKMA_DETAIL_NO_UNROLL
    for (int singles_end = lesser(k + points_before_word(k), last);; singles_end = last) {
      BKMA_DETAIL_NO_UNROLL
      for (; k < singles_end; ++k) write(row_of(k), at(k, use));
      if (k >= last) return;
      if constexpr (wide() > 1) {
        if (by_words_) {
          k = walk_words<Writes>(k, last, use);
          continue;
        }
      }
      k = walk_batches(k, last, use, write);
    }
  }

  /// These two return the first point that they have left.
  template <class Use, class Write>
  BKMA_DETAIL_GPU int walk_batches(int k, int last, const Use& use, const Write& write) const {
    constexpr int batch = sizeof(point) <= 16 ? 8 : 4;
    BKMA_DETAIL_NO_UNROLL
    for (; k + batch <= last; k += batch)
      walk_batch(row_of(k), use, write, std::make_integer_sequence<int, batch>{});
    return k;
  }

  /// The stores come last. For all a compiler knows they change what the operator reads through
  /// its pointers, so a load after one could be neither shared nor started early.
  template <class Use, class Write, int... K>
  BKMA_DETAIL_GPU void walk_batch(int row, const Use& use, const Write& write,
                                  std::integer_sequence<int, K...> /*batch*/) const {
    constexpr int way = Work::is_backward ? -1 : 1;
    const index i = values_.origin + row;
    constexpr int count = sizeof...(K);
    auto operands = operands_.template batch_at<count>(Work::is_backward ? row + 1 - count : row);
    point loaded[] = {point{values_[row + way * K], operands(Work::place(K, count))}...};
    T results[] = {use(loaded[K].value, i + index{way} * K, loaded[K].operands)...};
    (write(row + way * K, results[K]), ...);
  }

  template <bool Writes, class Use>
  BKMA_DETAIL_GPU int walk_words(int k, int last, const Use& use) const {
    constexpr int count = run_points();
    const int last_run = last - count;
    BKMA_DETAIL_NO_UNROLL
    for (; k <= last_run; k += count) {
      const int row = Work::is_backward ? rows_ - k - count : k;
      const index i = values_.origin + row;
      loaded_run<T, count> old(values_.rows + row);
      auto operands = operands_.template word_at<count>(row);
      element_run<T, count> results;
      BKMA_UNROLL
      for (int taken = 0; taken < count; ++taken) {
        const int j = Work::place(taken, count);
        results.values[j] = use(old[j], i + j, operands(j));
      }
      if constexpr (Writes) {
        store_converted<count>(values_.rows + row, results.values);
        operands.store();
      }
    }
    return k;
  }

  chip_line<T> values_;
  Operands operands_;
  int rows_;
  bool by_words_ = false;
};

}  // namespace bkma::detail::gpu
