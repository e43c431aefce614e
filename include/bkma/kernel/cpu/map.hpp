// The loops of a map on the CPU, which compute points whose old values are staged.
#pragma once

#include <bkma/kernel/cpu/map_staging.hpp>
#include <bkma/kernel/cpu/operand_blocks.hpp>
#include <bkma/kernel/cpu/weighted_run.hpp>
#include <bkma/kernel/cpu/window_runs.hpp>
#include <bkma/kernel/step_needs.hpp>

namespace bkma::detail::cpu {

template <class Work>
class point_mapper {
  using T = typename Work::element;
  using line_type = typename Work::line_type;
  static constexpr index burst = burst_points(sizeof(T));
  static constexpr bool updates = decltype(Work::program)::updates;
  static constexpr index scalar_burst = 2 * burst;
  /// A copy of a small prepared line stays in registers, as stores to the results cannot change it.
  using near_line = std::conditional_t<sizeof(line_type) <= 2 * tuned::cache_line_bytes, line_type,
                                       const line_type&>;

 public:
  static map_outline<T> outline(const Work& work) {
    const auto map_points = [](const void* erased, staged_points<T>& points) {
      point_mapper(*static_cast<const Work*>(erased), points).map_lines();
    };
    const index terms = Work::combined ? 1 : work.width();
    map_outline<T> made{&work, map_points,         nullptr, work.outside, work.reach(),
                        terms, Work::crosses_lines};
    if constexpr (has_table()) {
      made.tabulate = [](const void* erased, staged_points<T>& points) {
        point_mapper(*static_cast<const Work*>(erased), points).tabulate();
      };
    }
    return made;
  }

 private:
  point_mapper(const Work& work, staged_points<T>& points)
      : work_(work),
        points_(points),
        length_(points.me.lines.sizes.length),
        margin_(points.me.layout.margin) {}

  using line_op = std::remove_cvref_t<decltype(line_type::op)>;

  /// The sums have the lines' type, and all lines finish them in the same way.
  static constexpr bool has_table() {
    if constexpr (Work::weighted && has_vectors<T>) {
      return std::is_same_v<typename weighted_sum<T, line_op>::sum_type, T> &&
             (!finishes<line_op, T> || chooses_finish<line_op>);
    } else {
      return false;
    }
  }

  void tabulate() {
    prepare();
    const index lines = points_.given.lines;
    const step_layout& layout = points_.me.layout;
    const auto sum_of = [&](index l) {
      return weighted_sum<T, const line_op&>{line_at<Work>(prepared_lines(), l).op};
    };
    weight_table<T> table{.values = points_.me.template at<T>(layout.table_at),
                          .pitch = table_pitch(lines, sizeof(T)),
                          .spacing = sum_of(0).spacing(),
                          .offset = work_.offset(*prepared_lines()),
                          .line = prepared_lines(),
                          .sum = sum_rows<T>};
    table.taps = divide_up(work_.width(), table.spacing);
    if (table.taps > layout.table_rows || !within(table.offset + farthest(), near_offsets()))
      return;
    for (index l = 0; l < lines; ++l) {
      const auto sum = sum_of(l);
      if (sum.spacing() != table.spacing ||
          work_.offset(line_at<Work>(prepared_lines(), l)) != table.offset)
        return;
      table.values[l] = sum.start();
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < table.taps; ++k)
        table.values[(k + 1) * table.pitch + l] = sum.op.weight(k);
    }
    table.repeat_lines(lines);
    if constexpr (finishes<line_op, T>) table.finish = finish_sums;
    points_.table = table;
  }

  static void finish_sums(instruction_set simd, const void* line, T* sums, index count) {
    run_with(simd, [=](auto /*vectors*/) {
      const weighted_sum<T, const line_op&> point{static_cast<const line_type*>(line)->op};
      with_finish(point, [&](const auto& finish) {
        T* next = sums;
        BKMA_DETAIL_SCALAR
        for (index left = count; left > 0; left -= finished_together, next += finished_together) {
          BKMA_DETAIL_SIMD
          for (index k = 0; k < finished_together; ++k) next[k] = finish(next[k]);
        }
      });
    });
  }

  /// Windows that stay within the reach and the margins have one of `near_offsets`, from
  /// `-farthest` on.
  index farthest() const {
    return work_.reach() == unbounded ? margin_ : lesser(work_.reach(), margin_);
  }
  index near_offsets() const { return greater(index{0}, 2 * farthest() + 2 - work_.width()); }

  /// Known at compile time for most operators, which then have no code for it.
  bool crossed() const { return Work::crosses_lines && !Work::combined && points_.crossed; }

  void map_lines() {
    const index lines = points_.given.lines;
    transpose_operands(work_.program.point_operands);
    if constexpr (Work::combined && Work::crosses_lines) {
      if (points_.crossed) return combine_across_lines();
    }
    if constexpr (Work::windowed && Work::fixed_offset) {
      if (crossed()) {
        // Each row of the lines is then one run.
        const index first_row = points_.begin - points_.origin - work_.reach();
        map_runs(0, points_.end - points_.begin, points_.old.from(0, first_row).transposed(),
                 points_.results.transposed(), points_.begin, lines, true);
        return;
      }
      for (index l = 0; l < lines; ++l) {
        l +=
            map_runs(l, lines - l, points_.old.from(l, points_.begin - points_.origin),
                     points_.results.from(l, 0), points_.begin, points_.end - points_.begin, false);
        if (l < lines) map_line_at_far_offset(l);
      }
    } else {
      run_with(points_.me.simd, [&](auto /*vectors*/) {
        prepare();
        for (index l = 0; l < lines; ++l) {
          if constexpr (Work::windowed) {
            map_point_by_point(l);
          } else {
            map_whole_line(l);
          }
        }
      });
    }
  }

  /// Along a strided line, each of an operand's values would be in a cache line of its own. So
  /// these points of it are copied as the old values were, and the prepared lines then read the
  /// copy.
  template <std::size_t... K, class... Operands>
  void transpose_operands(
      [[maybe_unused]] const indexed_tuple<std::index_sequence<K...>, Operands...>& operands) {
    [[maybe_unused]] index at = points_.me.layout.operands_at[0];
    (transpose_operand<K>(element<K>(operands), at), ...);
  }

  template <std::size_t K, class Operand>
  void transpose_operand([[maybe_unused]] const Operand& operand, [[maybe_unused]] index& at) {
    if constexpr (transposed_bytes<Operand>() > 0) {
      using V = std::remove_const_t<typename operand_blocks<Operand>::stored>;
      const worker& me = points_.me;
      const index lines = points_.given.lines;
      const index pitch = me.layout.operand_pitch;
      const operand_blocks<Operand> blocks{operand, points_.given, me};
      if (pitch == 0 || within(operand.stride, 2) || !blocks.is_block()) return;
      const block<const V> values = blocks.template block_of<const V>(points_.given);
      const block<V> copy{me.at<V>(at), pitch, 1};
      at += round_up(lines * pitch, plane_alignment) * index{sizeof(V)};
      const index begin = points_.begin;
      const index count = points_.end - begin;
      prefetcher ahead(values.from(0, points_.end), lines,
                       lesser(count, operand.length - points_.end), 1);
      copy_block(me.simd, copy, values.from(0, begin), lines, count, &ahead);
      prepare();
      auto* prepared = const_cast<line_type*>(prepared_lines());
      for (index l = 0; l < lines; ++l) {
        tuple_leaf<K, span<const V>>& own = prepared[l].point_operands;
        own.value = {&copy.at(l, 0) - begin, operand.length, 1};
      }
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
      prefetcher ahead = points_.me.ahead;
      unsigned strayed = 0;
      const index most = farthest();
      const index offsets = near_offsets();
      const bool by_rows = crossed();
      run_of_points run{first, count, length_, by_rows ? 0 : 1, by_rows ? old.line_stride : 1};
      const T* values = old.data;
      T* to = results.data;
      const index old_stride = old.line_stride;
      const index results_stride = results.line_stride;
      const index first_prepared = first_line;
      const bool finds = !found;
      index l = 0;
      for (const index end = lines; l < end; ++l, values += old_stride, to += results_stride) {
        const near_line prepared = line_at<Work>(all_prepared, first_prepared + l);
        const index offset = finds ? work_.offset(prepared) : 0;
        if (finds && !within(offset + most, offsets)) break;
        if constexpr (Work::weighted) {
          const weighted_sum<T, const line_op&> point{prepared.op};
          if (sum_run<decltype(vectors)::value>(point, work_.width(), values + offset, to,
                                                run.count, ahead))
            continue;
        }
        // A processor does not foresee the jump to the next row of a separate output.
        if (by_rows && l + tuned::output_rows_ahead < end)
          prefetch_for_writing(to + tuned::output_rows_ahead * results_stride, run.count);
        if constexpr (Work::combined) {
          combine_run(prepared.op, work_.width(), values + offset, to, run.count, points_.me,
                      ahead);
        } else {
          map_run(work_, prepared, values + offset, to, run, ahead, strayed);
        }
        if (by_rows) ++run.first;
      }
      points_.me.ahead = ahead;
      points_.strayed |= strayed;
      done = l;
    });
    return done;
  }

  /// For lines that lie side by side.
  __attribute__((noinline)) void combine_across_lines() {
    prepare();
    const index lines = points_.given.lines;
    const index count = points_.end - points_.begin;
    const index offset = work_.offset(*prepared_lines());
    const block<T> old = points_.old.from(0, points_.begin - points_.origin);
    if (work_.keeps_reach(offset)) {
      return combine_strips(prepared_lines()->op, work_.width(), old.from(0, offset),
                            points_.results, lines, count, points_.me, points_.me.ahead);
    }
    points_.strayed = 1;
    for (index i = 0; i < count; ++i) copy_run(&points_.results.at(0, i), &old.at(0, i), lines);
  }

  static void prefetch_for_writing(const T* values, index count) {
    constexpr auto line = greater<index>(tuned::cache_line_bytes / sizeof(T), 1);
    BKMA_DETAIL_SCALAR
    for (index k = 0; k < count; k += line) __builtin_prefetch(values + k, 1, 2);
  }

  struct run_of_points {
    index first;
    index count;
    index length;
    /// From each point of the run to the next, along the line; and between a window's values.
    index step;
    index stride;
  };

  static void map_run(const Work& work, const line_type& prepared, const T* windows, T* results,
                      const run_of_points& run, prefetcher& ahead, unsigned& strayed) {
    const auto value_at = [&](index k) {
      const index i = run.first + k * run.step;
      return work.evaluate(Work::at(prepared, i, prepared.operands_at(i)), windows + k, run.stride,
                           i, run.length, strayed);
    };
    if (run.count < (Work::weighted ? largest_index : burst)) {
      ahead.keep_up(run.count * index{sizeof(T)});
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < run.count; ++k) results[k] = value_at(k);
      return;
    }
    const index done = map_bursts(results, run.count, ahead, value_at);
    BKMA_DETAIL_SCALAR
    for (index k = done; k < run.count; ++k) results[k] = value_at(k);
  }

  /// The vectorised loop, for a burst of points at least. Returns how many it did. The last burst
  /// overlaps the one before, unless that would update some points twice.
  template <class ValueAt>
  static index map_bursts(T* results, index count, prefetcher& ahead, const ValueAt& value_at) {
    const index whole = updates ? count / burst * burst : count;
    for (index next = 0; next < whole; next += burst) {
      ahead.keep_up(burst * index{sizeof(T)});
      const index at = lesser(next, count - burst);
      uninitialised<T, burst> fresh;
      BKMA_DETAIL_SIMD
      for (index k = 0; k < burst; ++k) fresh.values[k] = value_at(at + k);
      copy_run(results + at, fresh.values, burst);
    }
    return whole;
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

  /// For an operator that reads anywhere on its line. Most read near each point, and away from the
  /// line's ends those reads need no check, which lets the compiler vectorise them.
  void map_whole_line(index l) {
    constexpr index side = tuned::vectorised_offset;
    const line_type prepared = line_at<Work>(prepared_lines(), l);
    const line<T> whole({&points_.old.at(l, 0), length_, 1}, work_.outside);
    const auto value_from = [&](const line<T>& old, index i) -> T {
      return Work::at(prepared, i, prepared.operands_at(i))(old, i);
    };
    const index first = greater(side, points_.begin);
    const index count = lesser(points_.end, length_ - side) - first;
    const auto checked = [&](index i) { return value_from(whole, i); };
    if (count < burst) return each_point(l, points_.begin, points_.end, checked);
    prefetcher ahead = points_.me.ahead;
    const index done =
        map_bursts(&points_.results.at(l, first - points_.begin), count, ahead, [&](index k) {
          return value_from({whole, known_inside{first + k - side, 2 * side + 1}}, first + k);
        });
    points_.me.ahead = ahead;
    BKMA_DETAIL_SCALAR
    for (const bool leading : {true, false})
      each_point(l, leading ? points_.begin : first + done, leading ? first : points_.end, checked);
  }

  /// For an operator whose points each have their own offset. Its loop is scalar, since laying the
  /// windows side by side for vectors takes longer than computing them. So what counts is its
  /// length: one comparison finds the windows that can be read where they lie.
  void map_point_by_point(index l) {
    const line_type prepared = line_at<Work>(prepared_lines(), l);
    const T* old = &points_.old.at(l, 0);
    T* results = &points_.results.at(l, 0);
    const index origin = points_.origin;
    const index begin = points_.begin;
    const window_finder<index> windows = finder();
    const index reach = work_.reach() == unbounded ? length_ + margin_ : work_.reach();
    const index length = length_;
    unsigned strayed = 0;
    for (index first = begin; first < points_.end; first += scalar_burst) {
      const index stop = lesser(first + scalar_burst, points_.end);
      points_.me.ahead.keep_up((stop - first) * index{sizeof(T)});
      const index lowest = greater(-reach, -margin_ - first);
      const index highest = lesser(reach + 1 - work_.width(), windows.last_start() - (stop - 1));
      const index offsets = greater(highest + 1 - lowest, index{0});
      BKMA_DETAIL_SCALAR
      for (index i = first; i < stop; ++i) {
        const auto point = Work::at(prepared, i, prepared.operands_at(i));
        index start = i + work_.offset(point);
        if (!within(start - i - lowest, offsets)) [[unlikely]] {
          if (!work_.keeps_reach(start - i)) {
            strayed = 1;
            results[i - begin] = old[i - origin];
            continue;
          }
          // A streamed line's margins hold all of the reach, so its windows are never moved.
          if (!windows.holds(start)) start = windows.start(i + windows.shorten(start - i));
        }
        results[i - begin] = work_.evaluate(point, old + (start - origin), 1, i, length, strayed);
      }
    }
    points_.strayed |= strayed;
  }

  template <class ValueAt>
  void each_point(index l, index first, index end, const ValueAt& value_at) {
    T* results = &points_.results.at(l, 0);
    const index begin = points_.begin;
    for (index next = first; next < end; next += burst) {
      points_.me.ahead.keep_up(burst * index{sizeof(T)});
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
