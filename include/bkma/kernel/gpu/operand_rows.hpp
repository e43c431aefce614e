// How a thread of a streamed sweep finds the operands of its line's rows in a chunk: for one row,
// or for neighbouring rows that are a word or a strided batch, as `operands_in_place` does for all.
#pragma once

#include <bkma/kernel/gpu/words.hpp>
#include <bkma/kernel/operand.hpp>
#include <bkma/kernel/tuple.hpp>

namespace bkma::detail::gpu {

template <class Points>
struct rows_in_place {
  BKMA_DETAIL_GPU auto operator()(int row) const { return fetch(points, origin + row); }

  template <int Count>
  BKMA_DETAIL_GPU static bool start_words_at(int /*row*/) {
    return true;
  }

  template <int Count>
  BKMA_DETAIL_GPU rows_in_place word_at(int row) const {
    return {points, origin + row};
  }

  template <int Count>
  BKMA_DETAIL_GPU rows_in_place batch_at(int row) const {
    return word_at<Count>(row);
  }

  BKMA_DETAIL_GPU static void store() {}

  Points points;
  index origin;
};

/// Each thread has its own part of a contiguous line. Storing single elements there would take a
/// sector's traffic for each.
template <class V>
struct rows_in_place<result_span<V>> {
  template <int Count>
  struct word {
    BKMA_DETAIL_GPU output_at<V> operator()(int row) const { return {&held.values[row]}; }

    BKMA_DETAIL_GPU void store() const {
      if (stride == 1 && reinterpret_cast<std::uintptr_t>(first) % alignof(decltype(held)) == 0)
        return store_converted<Count>(first, held.values);
      BKMA_UNROLL
      for (int row = 0; row < Count; ++row) first[row * stride] = held.values[row];
    }

    V* first;
    index stride;
    mutable element_run<V, Count> held;
  };

  BKMA_DETAIL_GPU auto operator()(int row) const { return fetch(points, origin + row); }

  template <int Count>
  BKMA_DETAIL_GPU static bool start_words_at(int /*row*/) {
    return true;
  }

  template <int Count>
  BKMA_DETAIL_GPU word<Count> word_at(int row) const {
    return {&points[origin + row], points.stride(), {}};
  }

  template <int Count>
  BKMA_DETAIL_GPU rows_in_place<span<V>> batch_at(int row) const {
    return {points, origin + row};
  }

  result_span<V> points;
  index origin;
};

template <class V>
struct rows_on_chip {
  template <int Count>
  struct word {
    BKMA_DETAIL_GPU input_at<V> operator()(int row) const { return {values[row]}; }
    BKMA_DETAIL_GPU static void store() {}

    loaded_run<V, Count> values;
  };

  BKMA_DETAIL_GPU input_at<V> operator()(int row) const { return {first[row * pitch]}; }

  template <int Count>
  BKMA_DETAIL_GPU bool start_words_at(int row) const {
    return pitch == 1 && phase_of<alignof(element_run<V, Count>) / sizeof(V)>(first + row) == 0;
  }

  template <int Count>
  BKMA_DETAIL_GPU word<Count> word_at(int row) const {
    return {loaded_run<V, Count>(first + row)};
  }

  template <int Count>
  BKMA_DETAIL_GPU rows_on_chip batch_at(int row) const {
    return {first + row * pitch, pitch};
  }

  V* first;
  int pitch;
};

/// The chip has the rows before and after the chunk too, unless those are outside the line.
template <class V, int First, int Last>
struct nearby_rows : rows_on_chip<V> {
  template <int Count>
  struct word {
    BKMA_DETAIL_GPU auto operator()(int row) const {
      return read_nearby<First, Last>([&](int offset) -> V {
        const int k = row + offset;
        return k < 0 ? before[k - First] : (k < Count ? own[k] : after[k - Count]);
      });
    }
    BKMA_DETAIL_GPU static void store() {}

    loaded_run<V, Count> own;
    V before[1 - First] = {};
    V after[1 + Last] = {};
  };

  BKMA_DETAIL_GPU auto operator()(int row) const {
    return read_nearby<First, Last>([&](int offset) { return value_at(row + offset); });
  }

  template <int Count>
  BKMA_DETAIL_GPU word<Count> word_at(int row) const {
    word<Count> made{loaded_run<V, Count>(this->first + row)};
    BKMA_UNROLL
    for (int k = First; k < 0; ++k) made.before[k - First] = value_at(row + k);
    BKMA_UNROLL
    for (int k = 0; k < Last; ++k) made.after[k] = value_at(row + Count + k);
    return made;
  }

  /// A compiler would load each value again for each point that reads it.
  template <int Count>
  struct batch {
    BKMA_DETAIL_GPU auto operator()(int row) const {
      return read_nearby<First, Last>([&](int offset) { return all[row + offset]; });
    }

    nearby_values<V, First, Count - 1 + Last> all;
  };

  template <int Count>
  BKMA_DETAIL_GPU batch<Count> batch_at(int row) const {
    auto read = [&](int k) {
      return k >= 0 && k < Count ? this->first[(row + k) * this->pitch] : value_at(row + k);
    };
    return {read_nearby<First, Count - 1 + Last>(read).value};
  }

  BKMA_DETAIL_GPU V value_at(int row) const {
    const bool inside = (First == 0 || row >= lowest) && (Last == 0 || row < end);
    return inside ? this->first[row * this->pitch] : V{};
  }

  /// The rows that have been loaded.
  int lowest;
  int end;
};

template <class... Rows>
struct chunk_operands {
  /// What `prepared_line::operands_at` gives for this row of the chunk.
  BKMA_DETAIL_GPU auto operator()([[maybe_unused]] int row) const {
    return all.unpack([&](const auto&... each) { return tuple_of(each(row)...); });
  }

  template <int Count>
  BKMA_DETAIL_GPU bool start_words_at([[maybe_unused]] int row) const {
    return all.unpack(
        [&](const auto&... each) { return (each.template start_words_at<Count>(row) && ...); });
  }

  template <int Count>
  BKMA_DETAIL_GPU auto word_at([[maybe_unused]] int row) const {
    return all.unpack([&](const auto&... each) {
      return chunk_operands<decltype(each.template word_at<Count>(row))...>{
          tuple_of(each.template word_at<Count>(row)...)};
    });
  }

  template <int Count>
  BKMA_DETAIL_GPU auto batch_at([[maybe_unused]] int row) const {
    return all.unpack([&](const auto&... each) {
      return chunk_operands<decltype(each.template batch_at<Count>(row))...>{
          tuple_of(each.template batch_at<Count>(row)...)};
    });
  }

  BKMA_DETAIL_GPU void store() const {
    all.unpack([](const auto&... each) { (each.store(), ...); });
  }

  tuple<Rows...> all;
};

}  // namespace bkma::detail::gpu
