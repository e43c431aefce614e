// The loops of a map on the CPU, which compute points whose old values are staged.
#pragma once

#include <bkma/kernel/cpu/map_staging.hpp>
#include <bkma/kernel/cpu/weighted_run.hpp>

namespace bkma::detail::cpu {

template <class Work>
class point_mapper {
  using T = typename Work::element;
  using line_type = typename Work::line_type;
  static constexpr index burst = burst_points(sizeof(T));
  static constexpr bool updates = decltype(Work::program)::updates;

 public:
  static map_outline<T> outline(const Work& work) {
    const auto map_points = [](const void* erased, staged_points<T>& points) {
      point_mapper(*static_cast<const Work*>(erased), points).map_lines();
    };
    return {&work, map_points, work.outside, work.reach(), work.width()};
  }

 private:
  point_mapper(const Work& work, staged_points<T>& points)
      : work_(work),
        points_(points),
        length_(points.me.lines.sizes.length),
        margin_(points.me.layout.margin) {}

  void map_lines() {
    const index lines = points_.given.lines;
    if constexpr (Work::windowed && Work::fixed_offset) {
      for (index l = 0; l < lines; ++l) {
        l +=
            map_runs(l, lines - l, points_.old.from(l, points_.begin - points_.origin),
                     points_.results.from(l, 0), points_.begin, points_.end - points_.begin, false);
        if (l < lines) map_line_at_far_offset(l);
      }
    } else {
      run_with(points_.me.simd, [&](auto /*vectors*/) {
        prepare();
        for (index l = 0; l < lines; ++l) map_point_by_point(l);
      });
    }
  }

  /// Called from the loops, so that it is compiled for their instruction set.
  void prepare() {
    if (points_.prepared == nullptr)
      points_.prepared = prepare_lines(work_, points_.given, points_.me);
  }

  const line_type* prepared_lines() const {
    return static_cast<const line_type*>(points_.prepared);
  }

  window_finder<index> finder() const {
    return {length_, margin_, work_.width(), work_.outside.mode};
  }

  /// The inner loop: `count` points from `first` on, of up to `lines` lines. Stops at a line whose
  /// windows leave the reach or the margins, unless they were `found` and `old` points at the
  /// first. Returns how many lines it did.
  __attribute__((noinline)) index map_runs(index first_line, index lines, const block<T>& old,
                                           const block<T>& results, index first, index count,
                                           bool found) {
    index done = 0;
    run_with(points_.me.simd, [&]([[maybe_unused]] auto vectors) {
      prepare();
      // Local copies stay in registers.
      const line_type* all_prepared = prepared_lines();
      prefetcher ahead = points_.ahead;
      unsigned strayed = 0;
      const index most = work_.reach() == unbounded ? margin_ : lesser(work_.reach(), margin_);
      const index near_offsets = greater(index{0}, 2 * most + 2 - work_.width());
      const run_of_points run{first, count, length_, points_.me.layout.writes_directly};
      const T* values = old.data;
      T* to = results.data;
      index l = 0;
      for (; l < lines; ++l, values += old.line_stride, to += results.line_stride) {
        const line_type& prepared = line_at<Work>(all_prepared, first_line + l);
        const index offset = found ? 0 : work_.offset(prepared);
        if (!found && !within(offset + most, near_offsets)) break;
        if constexpr (Work::weighted) {
          // A copy of the operator, which stores to the results cannot change.
          const weighted_sum<T, std::remove_cvref_t<decltype(prepared.op)>> point{prepared.op};
          if (sum_run<decltype(vectors)::value>(point, work_.width(), values + offset, to, count,
                                                ahead))
            continue;
        }
        map_run(work_, prepared, values + offset, to, run, ahead, strayed);
      }
      points_.ahead = ahead;
      points_.strayed |= strayed;
      done = l;
    });
    return done;
  }

  struct run_of_points {
    index first;
    index count;
    index length;
    /// No transposes share the prefetching.
    bool direct;
  };

  static void map_run(const Work& work, const line_type& prepared, const T* windows, T* results,
                      const run_of_points& run, prefetcher& ahead, unsigned& strayed) {
    const auto value_at = [&](index k) {
      const index i = run.first + k;
      return work.evaluate(Work::at(prepared, i, prepared.operands_at(i)), windows + k, 1, i,
                           run.length, strayed);
    };
    if (run.count < (Work::weighted ? largest_index : burst)) {
      ahead.advance();
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < run.count; ++k) results[k] = value_at(k);
      return;
    }
    // The last burst overlaps the one before, unless that would update some points twice.
    const index whole = updates ? run.count / burst * burst : run.count;
    for (index next = 0; next < whole; next += burst) {
      ahead.advance();
      if (run.direct) ahead.advance();
      const index at = lesser(next, run.count - burst);
      // Stores to the results might change what was prepared, for all the compiler knows. Stores to
      // this cannot, and it ends up in registers.
      union burst_of_values {
        burst_of_values() {}  // T may have no default constructor
        T values[burst];
      } fresh;
      BKMA_DETAIL_SIMD
      for (index k = 0; k < burst; ++k) fresh.values[k] = value_at(at + k);
      copy_run(results + at, fresh.values, burst);
    }
    BKMA_DETAIL_SCALAR
    for (index k = whole; k < run.count; ++k) results[k] = value_at(k);
  }

  /// A line whose windows the inner loop does not find where they lie.
  void map_line_at_far_offset(index l) {
    T* old = &points_.old.at(l, 0);
    T* results = &points_.results.at(l, 0);
    const index begin = points_.begin;
    const index offset = work_.offset(line_at<Work>(prepared_lines(), l));
    if (!work_.keeps_reach(offset)) {
      points_.strayed = 1;
      return copy_run(results, old + begin - points_.origin, points_.end - begin);
    }
    // Windows follow each other, except where they wrap or lie wholly outside the line.
    const window_finder<index> windows = finder();
    const index shortened = windows.shorten(offset);
    for (index i = begin; i < points_.end;) {
      const index start = windows.start(i + shortened);
      const bool slides = work_.outside.mode == periodic || i + shortened >= -margin_;
      const index count = slides ? lesser(points_.end - i, windows.last_start() + 1 - start) : 1;
      map_runs(l, 1, {old + start, 0, 1}, {results + (i - begin), 0, 1}, i, count, true);
      i += count;
    }
  }

  /// For an operator that reads anywhere on its line, or whose points each have their own offset.
  void map_point_by_point(index l) {
    const line_type prepared = line_at<Work>(prepared_lines(), l);
    const T* old = &points_.old.at(l, 0);
    if constexpr (!Work::windowed) {
      const line<T> whole({old, length_, 1}, work_.outside);
      each_point(l, [&](index i) -> T {
        return Work::at(prepared, i, prepared.operands_at(i))(whole, i);
      });
    } else {
      const window_finder<index> windows = finder();
      const bool streamed = points_.me.layout.schedule == schedule::streamed;
      const index origin = points_.origin;
      unsigned strayed = 0;
      each_point(l, [&](index i) -> T {
        const auto point = Work::at(prepared, i, prepared.operands_at(i));
        const index offset = work_.offset(point);
        const index start =
            streamed ? i + offset - origin : windows.start(i + windows.shorten(offset));
        const bool kept = work_.keeps_reach(offset);
        strayed |= kept ? 0U : 1U;
        return kept ? work_.evaluate(point, old + start, 1, i, length_, strayed) : old[i - origin];
      });
      points_.strayed |= strayed;
    }
  }

  template <class ValueAt>
  void each_point(index l, const ValueAt& value_at) {
    T* results = &points_.results.at(l, 0);
    const index begin = points_.begin;
    const index end = points_.end;
    for (index next = begin; next < end; next += burst) {
      points_.ahead.advance(divide_up(burst * sizeof(T), tuned::cache_line_bytes));
      const index stop = lesser(next + burst, end);
      BKMA_DETAIL_SCALAR
      for (index i = next; i < stop; ++i) results[i - begin] = value_at(i);
    }
  }

  const Work& work_;
  staged_points<T>& points_;
  const index length_;
  const index margin_;
};

}  // namespace bkma::detail::cpu
