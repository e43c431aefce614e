// Maps a line on chip in place, with no margins and no second copy of it. Each thread computes a
// piece of the line into registers, and writes it back once all have read their old values.
#pragma once

#include <bkma/kernel/gpu/map_points.hpp>
#include <bkma/kernel/gpu/plane_arguments.hpp>

namespace bkma::detail::gpu {

/// A line as its boundary extends it, for positions that fit 32 bits.
template <class T>
class bounded_line {
 public:
  BKMA_DETAIL_GPU bounded_line(const chip_line<T>& values, int length, const boundary<T>& outside)
      : values_(values), outside_(outside), length_(length) {}

  /// A position near the line from which the next `count` values are the same.
  BKMA_DETAIL_GPU int shorten(index start, int count) const {
    if (within(start + count, length_ + count)) return static_cast<int>(start);
    return static_cast<int>(period() == INT32_MAX ? clamped<index>(start, -count, length_)
                                                  : wrap(start, period()));
  }

  /// Calls `use` with a function that gives the `count` values from `start` on, one at each call.
  template <class Use>
  BKMA_DETAIL_GPU void read(int start, int count, const Use& use) const {
    if (start >= 0 && start + count <= length_) {
      stepping<const T, int> inside(&values_[start], values_.pitch);
      return use([&] { return *inside.next(); });
    }
    const int round = period();
    // A place past the line's end and the point that it mirrors add up to this.
    const int turn =
        turns_round(outside_.mode) ? round - (outside_.mode == reflect ? 1 : 0) : INT32_MAX / 2;
    const bool is_constant = outside_.mode == boundary_mode::constant;
    int place = start;
    if (round != INT32_MAX) {
      BKMA_DETAIL_NO_UNROLL
      while (!within(place, round)) place += place < 0 ? round : -round;
    }
    use([&] {
      const int turned = lesser(place, turn - place);
      const int point = clamped(turned, 0, length_ - 1);
      place = place + 1 == round ? 0 : place + 1;
      T value = outside_.value;
      if (point == turned || !is_constant) value = values_[point];
      return value;
    });
  }

  template <int Count>
  BKMA_DETAIL_GPU void load(int start, T* into) const {
    read(start, Count, [&](const auto& next) {
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k) into[k] = next();
    });
  }

 private:
  BKMA_DETAIL_GPU int period() const {
    if (outside_.mode == periodic) return length_;
    return turns_round(outside_.mode) ? 2 * length_ - (outside_.mode == mirror ? 2 : 0) : INT32_MAX;
  }

  const chip_line<T>& values_;
  const boundary<T>& outside_;
  int length_;
};

/// A piece is a few blocks of points, each of which loads its windows together.
template <class Work>
struct piece_mapper {
  using T = typename Work::element;
  using line_op = std::remove_cvref_t<decltype(Work::line_type::op)>;
  static constexpr int most_points = tuning::planes::held_points(sizeof(T));
  using piece = element_run<T, most_points>;

  /// Returns whether a window broke the reach.
  BKMA_DETAIL_GPU bool map(piece& results) const {
    constexpr index width = constant_width<typename Work::op_type>();
    constexpr bool is_held = width > 0 && width * sizeof(T) <= tuned::register_window_bytes;
    constexpr bool is_summed = Work::weighted && !spaces_taps<line_op>;
    if constexpr (Work::fixed_offset && (is_held || is_summed)) {
      const int start = extended().shorten(first + work.offset(line),
                                           most_points + static_cast<int>(work.width()));
      if constexpr (is_held) {
        return map_blocks<static_cast<int>(width)>(start, results);
      } else {
        BKMA_UNROLL
        for (int k = 0; k < most_points; k += tuned::block_points) {
          if (k < count) sum_block(start + k, results.values + k);
        }
        return false;
      }
    } else {
      return map_point_by_point(results);
    }
  }

  BKMA_DETAIL_GPU void write(const piece& results) const {
    stepping<T, int> places(&old[first], old.pitch);
    BKMA_UNROLL
    for (int block = 0; block < most_points; block += tuned::block_points) {
      const T* values = results.values + block;
      if (block + tuned::block_points <= count) {
        BKMA_UNROLL
        for (int k = 0; k < tuned::block_points; ++k) *places.next() = values[k];
      } else if (block < count) {
        BKMA_UNROLL
        for (int k = 0; k + 1 < tuned::block_points; ++k) {
          T* place = places.next();
          if (block + k < count) *place = values[k];
        }
      }
    }
  }

  BKMA_DETAIL_GPU bounded_line<T> extended() const { return {old, length, work.outside}; }

  /// Each block takes over the values that its windows share with those of the block before.
  template <int Width>
  BKMA_DETAIL_GPU bool map_blocks(int start, piece& results) const {
    element_run<T, most_points + Width - 1> held;
    unsigned strayed = 0;
    extended().template load<Width - 1>(start, held.values);
    BKMA_UNROLL
    for (int k = 0; k < most_points; k += tuned::block_points) {
      if (k >= count) break;
      extended().template load<tuned::block_points>(start + k + Width - 1,
                                                    held.values + k + Width - 1);
      map_block(first + k, held.values + k, results.values + k, strayed);
    }
    return strayed != 0;
  }

  BKMA_DETAIL_GPU void map_block(int point, const T* held, T* results, unsigned& strayed) const {
    const auto compute = [&](int k) {
      const index i = index{point} + k;
      results[k] =
          work.evaluate(Work::at(line, i, line.operands_at(i)), held + k, 1, i, length, strayed);
    };
    // With a branch for each point, a GPU would not overlap their sums.
    if (point + tuned::block_points <= length) {
      BKMA_UNROLL
      for (int k = 0; k < tuned::block_points; ++k) compute(k);
    } else {
      BKMA_UNROLL
      for (int k = tuned::block_points - 2; k >= 0; --k) {
        if (point + k < length) compute(k);
      }
    }
  }

  /// The windows' values go round a ring of registers, so that each tap loads only one.
  BKMA_DETAIL_GPU void sum_block(int start, T* results) const {
    constexpr int points = tuned::block_points;
    weighted_sum<T, const line_op&> point{line.op};
    using Real = typename decltype(point)::sum_type;
    const auto taps = static_cast<int>(work.width());
    element_run<Real, points> sums;
    extended().read(start, points + taps - 1, [&](const auto& next) {
      element_run<Real, points> ring{};
      BKMA_UNROLL
      for (int k = 0; k < points; ++k) {
        sums.values[k] = point.start();
        if (k + 1 < points) ring.values[k] = static_cast<Real>(next());
      }
      BKMA_DETAIL_NO_UNROLL
      for (int done = 0; done < taps; done += points) {
        BKMA_UNROLL
        for (int tap = 0; tap < points; ++tap) {
          if (done + tap >= taps) return;
          const Real weight = line.op.weight(done + tap);
          ring.values[(tap + points - 1) % points] = static_cast<Real>(next());
          BKMA_UNROLL
          for (int k = 0; k < points; ++k)
            sums.values[k] += weight * ring.values[(tap + k) % points];
        }
      }
    });
    BKMA_UNROLL
    for (int k = 0; k < points; ++k) results[k] = point.finish(sums.values[k]);
  }

  /// Its results wait on the stack, so that the operator is compiled only once.
  BKMA_DETAIL_GPU bool map_point_by_point(piece& results) const {
    bkma::line<T> whole({old.rows, length, old.pitch}, work.outside);
    piece waiting{};
    bool broke = false;
    BKMA_DETAIL_NO_UNROLL
    for (int k = 0; k < count; ++k) {
      const int i = first + k;
      auto point = Work::at(line, i, line.operands_at(i));
      bool keeps = true;
      if constexpr (!Work::fixed_offset) keeps = work.keeps_reach(work.offset(point));
      waiting.values[k] = keeps ? work.evaluate(point, whole, i) : old[i];
      broke = broke || !keeps;
    }
    results = waiting;
    return broke;
  }

  const Work& work;
  const typename Work::line_type& line;
  chip_line<T> old;
  int length;
  /// The piece's points.
  int first;
  int count;
};

}  // namespace bkma::detail::gpu
