// A map on the CPU. Old values are staged line by line, transposed if the axis is strided, so that
// every operator runs as SIMD along a contiguous line, whatever offset each line has.
#pragma once

#include <bkma/schedule/cpu/task.hpp>
#include <bkma/schedule/cpu/weighted_run.hpp>

namespace bkma::detail::cpu {

template <class Work>
class block_mapper {
  using T = typename Work::element;
  using line_type = typename Work::line_type;
  static constexpr index burst = burst_points(sizeof(T));

 public:
  block_mapper(const Work& work, const task<T>& job, const worker<T>& me)
      : work_(work),
        job_(job),
        me_(me),
        length_(me.lines.sizes.length),
        margin_(me.layout.margin),
        buffer_{me.template at<T>(me.layout.buffer_at) + me.layout.front, me.layout.pitch, 1},
        prepared_(prepare_lines(work, job, me)),
        streamed_(me.layout.schedule == schedule::streamed) {}

  /// A streamed map is laid out as on the GPU (see gpu/streamed_map.hpp), with one buffer. A tiled
  /// one is staged whole, and computed in the same chunks.
  void run() {
    const index chunk = me_.layout.chunk;
    const index lag = streamed_ ? margin_ / 2 : 0;
    const index first_point = streamed_ ? job_.end - round_up(job_.end - job_.begin, chunk) : 0;
    // With very wide windows, even one chunk is too long to keep an interruption waiting.
    const index terms_per_point = job_.lines * greater(work_.width(), index{1});
    const index points_at_once =
        round_up(divide_up(tuned::uninterrupted_operations, terms_per_point), tuned::block_points);
    if (streamed_) {
      stage_halos(job_.begin - first_point);
    } else {
      ahead_ = me_.next_task(length_);
      stage_whole_lines();
    }
    for (index point = first_point; point < job_.end; point += chunk) {
      const bool last = point + chunk >= job_.end;
      if (streamed_) {
        ahead_ = last ? me_.next_task(chunk)
                      : prefetcher(job_.input.from(0, point + chunk), job_.lines, chunk);
        stage_chunk(point);
      }
      const index begin = greater(job_.begin, point - lag);
      const index end = lesser(last ? job_.end : point + chunk - lag, me_.lines.output_length);
      for (index first = begin; first < end; first += points_at_once) {
        const index count = lesser(points_at_once, end - first);
        if (me_.watch.stops_before(count * terms_per_point)) return;
        map_points(streamed_ ? point : 0, first, first + count);
      }
      if (streamed_ && !last) keep_history();
    }
    if (strayed_ != 0) __atomic_store_n(me_.broken_reach, 1U, __ATOMIC_RELAXED);
  }

  /// Before any segment is written: the old values on both sides of this one.
  static void save_halos(const Work& work, const task<T>& job, const worker<T>& me) {
    const block<T> saved = saved_halos(work, job, me);
    read_halo(work, job, me, saved, job.begin - work.reach());
    read_halo(work, job, me, saved.from(0, work.reach()), job.end);
  }

 private:
  static block<T> saved_halos(const Work& work, const task<T>& job, const worker<T>& me) {
    const index first = job.segment * me.lines.sizes.lines() + job.first_line;
    return {reinterpret_cast<T*>(me.shared) + first * 2 * work.reach(), 2 * work.reach(), 1};
  }

  static void read_halo(const Work& work, const task<T>& job, const worker<T>& me, block<T> to,
                        index first) {
    copy_outside(me.simd, to, job.input, job.lines, me.lines.sizes.length, first, work.reach(),
                 work.outside);
  }

  void stage_halos(index first_row) {
    const index reach = work_.reach();
    const block<T> leading = buffer_.from(0, first_row - reach);
    const block<T> trailing = buffer_.from(0, me_.layout.chunk);
    if (me_.shared == nullptr) {
      read_halo(work_, job_, me_, leading, job_.begin - reach);
      read_halo(work_, job_, me_, trailing, job_.end);
    } else {
      const block<const T> saved = saved_halos(work_, job_, me_).readable();
      copy_block(me_.simd, leading, saved, job_.lines, reach);
      copy_block(me_.simd, trailing, saved.from(0, reach), job_.lines, reach);
    }
  }

  void stage_chunk(index point) {
    const index missing = greater(job_.begin - point, index{0});
    copy_block(me_.simd, buffer_.from(0, missing), job_.input.from(0, point + missing), job_.lines,
               me_.layout.chunk - missing, &ahead_);
  }

  /// The margin is a whole number of copy_run's pieces, so this is right even where the two
  /// overlap.
  void keep_history() {
    for (index l = 0; l < job_.lines; ++l)
      copy_run(&buffer_.at(l, -margin_), &buffer_.at(l, me_.layout.chunk - margin_), margin_);
  }

  void stage_whole_lines() {
    copy_block(me_.simd, buffer_, job_.input, job_.lines, length_, &ahead_);
    for (const index first : {-margin_, length_}) {
      copy_outside(me_.simd, buffer_.from(0, first), buffer_.readable(), job_.lines, length_, first,
                   margin_, work_.outside);
    }
  }

  /// Where new values go: to the array if its lines are contiguous, or else first to a buffer. A
  /// chunk's can trail its windows through its own buffer, which is already in the nearest cache.
  block<T> results_from(index origin, index begin) const {
    if (me_.lines.output.strides.point == 1) return job_.output.from(0, begin);
    if (streamed_) return buffer_.from(0, begin - origin + margin_ / 2 - me_.layout.front);
    return {me_.template at<T>(me_.layout.results_at), me_.layout.results_pitch, 1};
  }

  /// Points `begin` to `end` of each line. The buffers start at point `origin`.
  void map_points(index origin, index begin, index end) {
    const block<T> results = results_from(origin, begin);
    for (index l = 0; l < job_.lines; ++l) {
      if constexpr (Work::windowed && Work::fixed_offset) {
        l += map_runs(l, job_.lines - l, buffer_.from(l, begin - origin), results.from(l, 0), begin,
                      end - begin, false);
        if (l == job_.lines) break;
      }
      map_line(l, origin, begin, end, &results.at(l, 0));
    }
    if (me_.lines.output.strides.point != 1) {
      copy_block(me_.simd, job_.output.from(0, begin), results.readable(), job_.lines, end - begin,
                 &ahead_);
    }
  }

  /// The inner loop: `count` points from `first` on, of up to `lines` lines. Stops at a line whose
  /// windows leave the reach or the margins, unless they were `found` and `old` points at the
  /// first. Returns how many lines it did.
  __attribute__((noinline)) index map_runs(index first_line, index lines, const block<T>& old,
                                           const block<T>& results, index first, index count,
                                           bool found) {
    index done = 0;
    run_with(me_.simd, [&]([[maybe_unused]] auto vectors) {
      // Local copies stay in registers.
      prefetcher ahead = ahead_;
      unsigned strayed = 0;
      const index most = work_.reach() == unbounded ? margin_ : lesser(work_.reach(), margin_);
      const index near_offsets = greater(index{0}, 2 * most + 2 - work_.width());
      const run_of_points run{first, count, length_, me_.lines.output.strides.point == 1};
      const T* values = old.data;
      T* to = results.data;
      index l = 0;
      for (; l < lines; ++l, values += old.line_stride, to += results.line_stride) {
        const line_type& prepared = line_at<Work>(prepared_, first_line + l);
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
      ahead_ = ahead;
      strayed_ |= strayed;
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
    for (index next = 0; next < run.count; next += burst) {
      ahead.advance();
      if (run.direct) ahead.advance();
      // The last burst overlaps the one before. It computes the same values again.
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
  }

  /// Any line that the inner loop does not take as it stands.
  void map_line(index l, index origin, index begin, index end, T* results) {
    const line_type prepared = line_at<Work>(prepared_, l);
    T* old = &buffer_.at(l, 0);
    const window_finder<index> finder(length_, margin_, work_.width(), work_.outside.mode);
    if constexpr (!Work::windowed) {
      const line<T> whole({old, length_, 1}, work_.outside);
      each_point(begin, end, [&](index i) {
        results[i - begin] = Work::at(prepared, i, prepared.operands_at(i))(whole, i);
      });
    } else if constexpr (!Work::fixed_offset) {
      each_point(begin, end, [&](index i) {
        const auto point = Work::at(prepared, i, prepared.operands_at(i));
        const index offset = work_.offset(point);
        const index start =
            streamed_ ? i + offset - origin : finder.start(i + finder.shorten(offset));
        const bool kept = work_.keeps_reach(offset);
        strayed_ |= kept ? 0U : 1U;
        results[i - begin] =
            kept ? work_.evaluate(point, old + start, 1, i, length_, strayed_) : old[i - origin];
      });
    } else if (const index offset = work_.offset(prepared); !work_.keeps_reach(offset)) {
      strayed_ = 1;
      copy_run(results, old + begin - origin, end - begin);
    } else {
      // Windows follow each other, except where they wrap or lie wholly outside the line.
      const index shortened = finder.shorten(offset);
      for (index i = begin; i < end;) {
        const index start = finder.start(i + shortened);
        const bool slides = work_.outside.mode == periodic || i + shortened >= -margin_;
        const index count = slides ? lesser(end - i, finder.last_start() + 1 - start) : 1;
        map_runs(l, 1, {old + start, 0, 1}, {results + (i - begin), 0, 1}, i, count, true);
        i += count;
      }
    }
  }

  template <class Body>
  void each_point(index begin, index end, const Body& body) {
    for (index next = begin; next < end; next += burst) {
      ahead_.advance(divide_up(burst * sizeof(T), tuned::cache_line_bytes));
      const index stop = lesser(next + burst, end);
      BKMA_DETAIL_SCALAR
      for (index i = next; i < stop; ++i) body(i);
    }
  }

  const Work& work_;
  const task<T> job_;
  const worker<T>& me_;
  const index length_;
  const index margin_;
  const block<T> buffer_;
  const line_type* prepared_;
  const bool streamed_;
  prefetcher ahead_;
  unsigned strayed_ = 0;
};

}  // namespace bkma::detail::cpu
