// Moves some of a call's lines between its arrays and a dense copy of them in the working type.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// The copy is the scratch, with the shape (slabs, length, width). The launch's part starts at line
/// `first`, and counts the copy's elements. The tile's chunk divides by the length.
template <class Stored, class T, bool Loads>
struct staging_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    T* copy = reinterpret_cast<T*>(scratch);
    const index first = group.id() * group.size() * tuned::staged_points_per_thread;
    const index last = lesser(first + group.size() * tuned::staged_points_per_thread, part.count);
    load_then_use(
        first + group.thread(), last, index{group.size()},
        [&](index k) {
          if constexpr (Loads) {
            return convert<T>(*element_of(lines.input, k));
          } else {
            return convert<Stored>(copy[k]);
          }
        },
        [&](index k, const auto& value) {
          if constexpr (Loads) {
            copy[k] = value;
          } else if (Stored* to = element_of(lines.output, k); to != nullptr) {
            *to = value;
          }
        });
  }

  /// Where element k of the copy lies in the array. Null past the end of a shorter output line.
  BKMA_DETAIL_GPU Stored* element_of(const folded_array& array, index k) const {
    index first_slab = part.first;
    const index column = tile.column_tiles.take_digit(first_slab) + part.width.take_digit(k);
    const index point = tile.by_chunk.take_digit(k);
    if (!Loads && point >= lines.output_length) return nullptr;
    return array.line<Stored>(first_slab + k, column) + point * array.strides.point;
  }

  no_operators operators;
};

}  // namespace bkma::detail::gpu
