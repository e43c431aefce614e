// A map on the CPU. Old values are staged line by line, transposed if the axis is strided, so that
// every operator runs as SIMD along a contiguous line, whatever offset each line has.
#pragma once

#include <bkma/schedule/cpu/task.hpp>
#include <bkma/schedule/map_work.hpp>

namespace bkma::detail::cpu {

template <class Work>
class block_mapper {
  using T = typename Work::element;
  using line_type = typename Work::line_type;
  /// Points in one vectorised loop. A constant count needs no remainder loop, so -O2 takes it.
  static constexpr index burst = clamped<index>(128 / sizeof(T), 1, 16);
  static constexpr int burst_cache_lines = static_cast<int>(divide_up(burst * sizeof(T), tuned::cache_line_bytes));

 public:
  block_mapper(const Work& work, const task<T>& job, const worker<T>& me)
      : work_(work), job_(job), me_(me), length_(me.lines.sizes.length), margin_(me.layout.margin),
        buffer_{me.template at<T>(me.layout.buffer_at) + margin_, me.layout.pitch, 1},
        prepared_(prepare_lines(work, job, me)), streamed_(me.layout.schedule == schedule::streamed) {}

  /// A streamed map is laid out as on the GPU (see gpu/streamed_map.hpp), with one buffer. A tiled
  /// one is staged whole, and computed in the same chunks.
  void run() {
    const index chunk = me_.layout.chunk;
    const index lag = streamed_ ? margin_ / 2 : 0;
    const index first_point = streamed_ ? job_.end - round_up(job_.end - job_.begin, chunk) : 0;
    if (streamed_) {
      stage_halos(job_.begin - first_point);
    } else {
      stage_whole_lines();
      ahead_ = me_.next_task(length_);
    }
    for (index point = first_point; point < job_.end; point += chunk) {
      const bool last = point + chunk >= job_.end;
      if (streamed_) {
        ahead_ = last ? me_.next_task(chunk) : prefetcher(job_.input.from(0, point + chunk), job_.lines, chunk);
      }
      const index begin = greater(job_.begin, point - lag);
      const index end = last ? job_.end : point + chunk - lag;
      for (index strip = 0; strip < job_.lines; strip += me_.layout.strip) {
        const index lines = lesser(me_.layout.strip, job_.lines - strip);
        if (streamed_) stage_chunk(strip, lines, point);
        if (begin < end) map_strip(strip, lines, streamed_ ? point : 0, begin, end);
        if (streamed_ && !last) keep_history(strip, lines);
      }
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

  static void read_halo(const Work& work, const task<T>& job, const worker<T>& me, block<T> to, index first) {
    copy_outside(me.simd, to, job.input, job.lines, me.lines.sizes.length, first, work.reach(), work.outside);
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

  void stage_chunk(index strip, index lines, index point) {
    const index missing = greater<index>(job_.begin - point, 0);
    copy_block(me_.simd, buffer_.from(strip, missing), job_.input.from(strip, point + missing), lines,
               me_.layout.chunk - missing);
  }

  /// The margin is a whole number of copy_run's pieces, so this is right even where the two overlap.
  void keep_history(index strip, index lines) {
    for (index l = strip; l < strip + lines; ++l) {
      copy_run(&buffer_.at(l, -margin_), &buffer_.at(l, me_.layout.chunk - margin_), margin_);
    }
  }

  void stage_whole_lines() {
    copy_block(me_.simd, buffer_, job_.input, job_.lines, length_);
    for (const index first : {-margin_, length_}) {
      copy_outside(me_.simd, buffer_.from(0, first), buffer_.readable(), job_.lines, length_, first, margin_, work_.outside);
    }
  }

  /// Points `begin` to `end` of some lines, whose buffers start at point `origin`.
  void map_strip(index strip, index lines, index origin, index begin, index end) {
    const bool direct = me_.lines.output.strides.point == 1;
    const block<T> output = job_.output.from(strip, begin);
    const block<T> results = direct ? output : block<T>{me_.template at<T>(me_.layout.results_at), me_.layout.results_pitch, 1};
    for (index l = 0; l < lines; ++l) {
      map_line(line_at<Work>(prepared_, strip + l), &buffer_.at(strip + l, 0), origin, begin, end, &results.at(l, 0));
    }
    if (!direct) copy_block(me_.simd, output, results.readable(), lines, end - begin);
  }

  /// Takes the line by value, so that the compiler knows that no store changes it.
  void map_line(const line_type prepared, const T* old, index origin, index begin, index end, T* results) {
    const window_finder<index> finder(length_, margin_, work_.width(), work_.outside.mode);
    if constexpr (!Work::windowed) {
      const line<T> whole({old, length_, 1}, work_.outside);
      each_point(begin, end, [&](index i) { results[i - begin] = Work::at(prepared, i, prepared.operands_at(i))(whole, i); });
    } else if constexpr (!Work::fixed_offset) {
      each_point(begin, end, [&](index i) {
        const auto point = Work::at(prepared, i, prepared.operands_at(i));
        const index offset = work_.offset(point);
        const index start = streamed_ ? i + offset - origin : finder.start(i + finder.shorten(offset));
        const bool kept = work_.keeps_reach(offset);
        strayed_ |= kept ? 0U : 1U;
        results[i - begin] = kept ? work_.evaluate(point, old + start, 1, i, length_, strayed_) : old[i - origin];
      });
    } else {
      const index offset = work_.offset(prepared);
      if (!work_.keeps_reach(offset)) {
        strayed_ = 1;
        return copy_run(results, old + begin - origin, end - begin);
      }
      // Windows follow each other, except where they wrap or lie wholly outside the line.
      const bool in_margins = streamed_ || (offset >= -margin_ && offset + work_.width() - 1 <= margin_);
      const index shortened = in_margins ? offset : finder.shorten(offset);
      for (index i = begin; i < end;) {
        const index start = in_margins ? i + offset - origin : finder.start(i + shortened);
        const bool slides = work_.outside.mode == periodic || i + shortened >= -margin_;
        const index count = in_margins ? end - i : (slides ? lesser(end - i, finder.last_start() + 1 - start) : 1);
        map_run(prepared, old + start, i, count, results + (i - begin));
        i += count;
      }
    }
  }

  void map_run(const line_type& prepared, const T* windows, index first, index count, T* results) {
    unsigned strayed = 0;
    const auto map_point = [&](index k) {
      const index i = first + k;
      results[k] = work_.evaluate(Work::at(prepared, i, prepared.operands_at(i)), windows + k, 1, i, length_, strayed);
    };
    if (count < burst) {
      ahead_.template advance<1>();
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < count; ++k) map_point(k);
    } else {
      for (index next = 0; next < count; next += burst) {
        ahead_.template advance<burst_cache_lines>();
        // The last burst overlaps the one before. It computes the same values again.
        const index at = lesser(next, count - burst);
        BKMA_DETAIL_SIMD
        for (index k = 0; k < burst; ++k) map_point(at + k);
      }
    }
    strayed_ |= strayed;
  }

  template <class Body>
  void each_point(index begin, index end, const Body& body) {
    for (index next = begin; next < end; next += burst) {
      ahead_.template advance<burst_cache_lines>();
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
