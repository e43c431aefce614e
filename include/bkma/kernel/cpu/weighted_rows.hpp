// The inner loop of a map whose operator gives weights, for lines that lie side by side and whose
// windows lie alike. It runs as SIMD across the lines, which then need no transposes. The weights
// come from a table, so all operators of one element type share it.
#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/kernel/cpu/prefetcher.hpp>

namespace bkma::detail::cpu {

/// Each row has a value for each line, and then for the first lines again, as far as a vector that
/// starts on the last one reaches. Row 0 has what the sums start from, and the others the weights.
template <class T>
struct weight_table {
  /// Completes the rows, once they have each line's value.
  __attribute__((noinline)) void repeat_lines(index lines) const {
    for (T* row = values; row <= values + taps * pitch; row += pitch) {
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < tuning::cpu::cache_line_bytes / index{sizeof(T)}; ++k)
        row[lines + k] = row[k];
    }
  }

  T* values = nullptr;
  index pitch = 0;
  /// 0 if the task's lines have no such table.
  index taps = 0;
  index spacing = 1;
  index offset = 0;
  /// Null if the sums are the results. The count is a multiple of `finished_together`.
  void (*finish)(instruction_set, const void* line, T* sums, index count) = nullptr;
  const void* line = nullptr;
  /// `sum_rows`. It is called through this, so that only files with weighted maps compile it.
  void (*sum)(instruction_set, const weight_table&, const block<T>& windows,
              const block<T>& results, index lines, index rows, prefetcher&) = nullptr;
};

inline constexpr index finished_together = 16;

template <class T, int Bytes>
class row_summer {
  using vector = vectors<T, Bytes, 1>;
  /// Rows whose sums are made together, so that each weight is loaded once for all of them.
  static constexpr index together = tuning::cpu::summed_rows;

 public:
  row_summer(instruction_set simd, const weight_table<T>& table, const block<T>& windows,
             const block<T>& results, index lines)
      : simd_(simd), table_(table), windows_(windows), results_(results), lines_(lines) {}

  /// A row may be summed twice, so `results` trail `windows` by `block_points` rows if they share a
  /// buffer.
  void sum(index rows, prefetcher& ahead) const {
    // Rows with no gaps between them are one long run, however few the lines are.
    const bool dense = windows_.point_stride == lines_ && results_.point_stride == lines_;
    constexpr index farthest = tuning::cpu::block_points / together;
    // Rows a spacing apart read the same old values.
    const index most = lesser(dense ? farthest : lesser(table_.spacing, farthest), rows / together);
    const index least = dense ? divide_up(vector::size, lines_) : 1;
    for (index next = 0, group = 0; next < rows; next += group) {
      const index apart = lesser(greater(divide_up(rows - next, together), least), most);
      const index each = apart > 0 ? apart : rows;
      const index run = dense ? each * lines_ : lines_;
      group = apart > 0 ? together * apart : rows;
      const index first = lesser(next, rows - group);
      if (run < vector::size) {
        sum_one_by_one(first, group);
        continue;
      }
      for (index row = first; row < first + (dense ? 1 : each); ++row)
        sum_runs(row, apart, run, ahead);
    }
  }

 private:
  /// `count` values from each of several rows on, which are `apart` rows from each other.
  void sum_runs(index row, index apart, index count, prefetcher& ahead) const {
    const index wrapped_step = vector::size % lines_;
    index line = 0;
    for (index next = 0; next < count; next += vector::size) {
      const index at = lesser(next, count - vector::size);
      if (at < next) line = at % lines_;
      ahead.keep_up(together * Bytes);
      sum_vectors(table_.values + line, &windows_.at(at, row), apart * windows_.point_stride,
                  &results_.at(at, row), apart * results_.point_stride);
      line += wrapped_step - (line + wrapped_step < lines_ ? 0 : lines_);
    }
  }

  void sum_vectors(const T* weights, const T* old, index old_step, T* results,
                   index results_step) const {
    vector sums[together];
    BKMA_UNROLL
    for (vector& sum : sums) sum.load(weights);
    const index tap_step = table_.spacing * windows_.point_stride;
    BKMA_DETAIL_SCALAR
    for (index left = table_.taps; left > 0; --left, old += tap_step) {
      vector weight;
      weight.load(weights += table_.pitch);
      BKMA_UNROLL
      for (index k = 0; k < together; ++k) {
        vector values;
        values.load(old + k * old_step);
        sums[k].add_product(weight, values);
      }
    }
    if (table_.finish != nullptr) finish(sums);
    BKMA_UNROLL
    for (index k = 0; k < together; ++k) sums[k].store(results + k * results_step);
  }

  void finish(vector (&sums)[together]) const {
    constexpr index count = round_up(together * vector::size, finished_together);
    alignas(Bytes) T values[count];
    BKMA_UNROLL
    for (index k = 0; k < count / vector::size; ++k)
      sums[k % together].store(values + k * vector::size);
    table_.finish(simd_, table_.line, values, count);
    BKMA_UNROLL
    for (index k = 0; k < together; ++k) sums[k].load(values + k * vector::size);
  }

  void sum_one_by_one(index first, index rows) const {
    for (index row = first; row < first + rows; ++row) {
      T sums[finished_together] = {};
      BKMA_DETAIL_SCALAR
      for (index l = 0; l < lines_; ++l) {
        sums[l] = table_.values[l];
        BKMA_DETAIL_SCALAR
        for (index k = 0; k < table_.taps; ++k) {
          sums[l] +=
              table_.values[(k + 1) * table_.pitch + l] * windows_.at(l, row + k * table_.spacing);
        }
      }
      if (table_.finish != nullptr) table_.finish(simd_, table_.line, sums, finished_together);
      BKMA_DETAIL_SCALAR
      for (index l = 0; l < lines_; ++l) results_.at(l, row) = sums[l];
    }
  }

  const instruction_set simd_;
  const weight_table<T> table_;
  const block<T> windows_;
  const block<T> results_;
  const index lines_;
};

/// `windows` starts at the first row's window. Unless the lines fill a vector, the rows of both
/// blocks have no gaps between them.
template <class T>
__attribute__((noinline)) void sum_rows(instruction_set simd, const weight_table<T>& table,
                                        const block<T>& windows, const block<T>& results,
                                        index lines, index rows, prefetcher& ahead) {
  run_with(simd, [&](auto vectors) {
    row_summer<T, decltype(vectors)::value>(simd, table, windows, results, lines).sum(rows, ahead);
  });
}

}  // namespace bkma::detail::cpu
