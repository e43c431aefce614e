// A sweep on the CPU, as SIMD across lines: in the array itself if the axis is strided, else
// through a transposed buffer.
#pragma once

#include <bkma/schedule/cpu/task.hpp>
#include <bkma/schedule/sweep_work.hpp>

namespace bkma::detail::cpu {

template <class Work>
class block_sweeper {
  using T = typename Work::element;
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr index lanes = tuned::sweep_lines;
  static constexpr int row_cache_lines =
      static_cast<int>(divide_up(lanes * sizeof(T), tuned::cache_line_bytes));

 public:
  block_sweeper(const Work& work, const task<T>& job, const worker<T>& me)
      : work_(work),
        job_(job),
        me_(me),
        prepared_(prepare_lines(work, job, me)),
        states_(me.template at<state>(me.layout.states_at)) {}

  /// Before any segment is written: what this one does to a state.
  void save_summaries() const {
    for (index l = 0; l < job_.lines; ++l) saved_summary(job_.segment, l) = summarise(l);
  }

  void run() {
    for (index l = 0; l < job_.lines; ++l) states_[l] = entering_state(l);
    const index full_strips = job_.lines / lanes * lanes;
    if (job_.input.line_stride == 1 && job_.output.line_stride == 1) {
      sweep_in_array();
    } else {
      ahead_ = me_.next_task(8 * me_.layout.chunk);
      for (index strip = 0; strip < full_strips; strip += lanes) sweep_transposed(strip);
      for (index l = full_strips; l < job_.lines; ++l) sweep_alone(l);
    }
    if (job_.segment != Work::place(me_.segments - 1, me_.segments)) return;
    for (index l = 0; l < job_.lines; ++l)
      work_.finish(prepared(l), job_.first_line + l, states_[l]);
  }

 private:
  const typename Work::line_type& prepared(index line) const {
    return line_at<Work>(prepared_, line);
  }
  index points() const { return job_.end - job_.begin; }
  index position(index k) const { return job_.begin + Work::place(k, points()); }

  summary& saved_summary(index segment, index line) const {
    return reinterpret_cast<summary*>(
        me_.shared)[segment * me_.lines.sizes.lines() + job_.first_line + line];
  }

  summary summarise(index l) const {
    const auto of = [&](index i) {
      return Work::summarise(prepared(l), job_.input.at(l, i), i, prepared(l).operands_at(i));
    };
    summary all = of(position(0));
    for (index k = 1; k < points(); ++k) all = prepared(l).op.combine(all, of(position(k)));
    return all;
  }

  state entering_state(index l) const {
    if constexpr (Work::combines) {
      const auto piece = [&](index k) {
        return me_.segments == 1 ? summarise(l) : saved_summary(Work::place(k, me_.segments), l);
      };
      state carried = Work::first_state(prepared(l), me_.segments, piece);
      for (index k = 0; k < Work::place(job_.segment, me_.segments); ++k) {
        carried =
            Work::advance(prepared(l), carried, saved_summary(Work::place(k, me_.segments), l));
      }
      return carried;
    } else {
      return prepared(l).op.start();
    }
  }

  void step(index l, index i, const T& old, T& result) const {
    result = Work::step(prepared(l), states_[l], old, i, prepared(l).operands_at(i));
  }

  void step_strip(index strip, index i, const T* old, T* results) {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < lanes; ++l) step(strip + l, i, old[l], results[l]);
  }

  void sweep_in_array() {
    const index full_strips = job_.lines / lanes * lanes;
    const index rows_ahead = divide_up(4096, job_.lines * index{sizeof(T)});
    for (index k = 0; k < points(); ++k) {
      const index i = position(k);
      const T* old = &job_.input.at(0, i);
      T* results = &job_.output.at(0, i);
      if (full_strips > 0) {
        ahead_ = k + rows_ahead < points()
                     ? prefetcher(job_.input.from(0, position(k + rows_ahead)), job_.lines, 1)
                     : prefetcher();
      }
      for (index strip = 0; strip < full_strips; strip += lanes) {
        ahead_.advance(row_cache_lines);
        step_strip(strip, i, old + strip, results + strip);
      }
      BKMA_DETAIL_SCALAR
      for (index l = full_strips; l < job_.lines; ++l) step(l, i, old[l], results[l]);
    }
  }

  void sweep_transposed(index strip) {
    const block<T> buffer{me_.template at<T>(me_.layout.buffer_at), 1, lanes};
    const index chunks = divide_up(points(), me_.layout.chunk);
    for (index c = 0; c < chunks; ++c) {
      const index first = job_.begin + Work::place(c, chunks) * me_.layout.chunk;
      const index rows = lesser(me_.layout.chunk, job_.end - first);
      copy_block(me_.simd, buffer, job_.input.from(strip, first), lanes, rows, &ahead_);
      for (index k = 0; k < rows; ++k) {
        const index row = Work::place(k, rows);
        step_strip(strip, first + row, &buffer.at(0, row), &buffer.at(0, row));
      }
      copy_block(me_.simd, job_.output.from(strip, first), buffer.readable(), lanes, rows, &ahead_);
    }
  }

  void sweep_alone(index l) {
    state carried = states_[l];
    for (index k = 0; k < points(); ++k) {
      const index i = position(k);
      job_.output.at(l, i) =
          Work::step(prepared(l), carried, job_.input.at(l, i), i, prepared(l).operands_at(i));
    }
    states_[l] = carried;
  }

  const Work& work_;
  const task<T> job_;
  const worker<T>& me_;
  const typename Work::line_type* prepared_;
  state* states_;
  prefetcher ahead_;
};

}  // namespace bkma::detail::cpu
