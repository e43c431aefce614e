// The part of a sweep on the CPU that moves values, which all operators of one element type share.
// A sweep runs as SIMD across a strip: `sweep_lines` lines that lie side by side. Lines that do not
// lie so in the array are copied to a buffer, a chunk at a time.
#pragma once

#include <bkma/kernel/cpu/task.hpp>

namespace bkma::detail::cpu {

/// Fills the last strip with copies of the last line. Its lanes then all compute something that the
/// operator expects, and none traps or slows the others.
template <class T>
__attribute__((noinline)) void pad_last_strip(instruction_set simd, const block<T>& buffer,
                                              index lines, index points) {
  constexpr int lanes = tuned::sweep_lines;
  const auto real = static_cast<int>(lines % lanes);
  if (real == 0) return;
  const block<T> strip = buffer.from(lines - real, 0);
  const auto pad = [&](auto... /*vectors*/) {
    const int kept = real;
    T* row = strip.data;
    for (index left = points, pitch = strip.point_stride; left > 0; --left, row += pitch) {
      uninitialised<T, lanes> padded;
      const T last = row[kept - 1];
      BKMA_DETAIL_SIMD
      for (int l = 0; l < lanes; ++l) {
        const T own = row[l];
        padded.values[l] = l < kept ? own : last;
      }
      copy_run(row, padded.values, lanes);
    }
  };
  run_copy_with(simd, pad, pad);
}

/// The points that a sweep visits together, and the prefetching that keeps ahead of them.
class chunk_cursor {
 public:
  /// Goes through the points from `begin` to `end` of the task's lines.
  chunk_cursor(index begin, index end, index chunk, bool backward)
      : begin_(begin), end_(end), chunk_(chunk), backward_(backward) {}

  /// Moves to the next chunk, or to the first. False if there is none.
  bool advance() {
    done_ += count_;
    count_ = count_after(done_);
    return count_ > 0;
  }

  index first() const { return first_after(done_); }
  index count() const { return count_; }

  /// Aims at what follows this chunk of `lines`: their next chunk, or else the next task's lines.
  /// Short lines are asked for whole, a task ahead, as memory then delivers them in order.
  template <class T>
  void aim(prefetcher& ahead, const block<const T>& lines, index count, const task& next,
           const block<const T>& next_lines, index passes) const {
    const bool whole =
        lines.point_stride == 1 && end_ - begin_ <= tuned::prefetched_chunks * chunk_;
    const index after = done_ + count_;
    if (!whole && count_after(after) > 0) {
      ahead = {lines.from(0, first_after(after)), count, count_after(after), passes};
    } else if (!whole || done_ == 0) {
      const index points = lesser(next.end - next.begin, whole ? largest_index : chunk_);
      ahead = {next_lines.from(0, backward_ ? next.end - points : next.begin), next.lines, points,
               passes};
    }
  }

 private:
  index count_after(index done) const { return lesser(chunk_, end_ - begin_ - done); }
  index first_after(index done) const {
    return backward_ ? end_ - done - count_after(done) : begin_ + done;
  }

  index begin_;
  index end_;
  index chunk_;
  bool backward_;
  index done_ = 0;
  index count_ = 0;
};

/// The strips from line `first` of a task to line `end`, from a chunk's first point on.
template <class T>
struct strips {
  index first;
  index end;
  block<const T> old;
  block<T> results;
};

template <class Types>
class sweep_stager {
  using T = typename Types::working;
  using Input = typename Types::input;
  using Output = typename Types::output;

 public:
  /// Stages the first `lines` of the task's.
  sweep_stager(const task& given, const worker& me, index lines, bool stores)
      : me_(me),
        input_(given.input.as<const Input>()),
        output_(given.output.as<Output>()),
        buffer_{me.at<T>(me.layout.buffer_at), 1, me.layout.pitch},
        lines_(lines),
        in_place_(lines_in_place()),
        stores_(stores) {}

  /// After `load`: the strips that are swept where they lie, and those in the buffer.
  strips<T> parts[2] = {};
  /// Asks for a separate output's cache lines before the buffer is copied to them.
  prefetcher output_ahead;

  __attribute__((noinline)) void load(const chunk_cursor& chunk) {
    const block<const Input> old = input_.from(0, chunk.first());
    const block<Output> results = output_.from(0, chunk.first());
    // The copies in and out share the prefetching with the sweep.
    const index passes = in_place_ > 0 ? 1 : 3;
    if (const task* next = me_.next; next != nullptr)
      chunk.aim(me_.ahead, input_, lines_, *next, next->input.as<const Input>(), passes);
    if constexpr (!converts<Types>) {
      parts[0] = {0, in_place_, old, results};
      if (me_.transposed) return pad_last_strip(me_.simd, results, lines_, chunk.count());
    }
    const index copied = lines_ - in_place_;
    if (copied == 0) return;
    parts[1] = {in_place_, in_place_ + round_up(copied, tuned::sweep_lines), buffer_.readable(),
                buffer_};
    copy_block(me_.simd, buffer_, old.from(in_place_, 0), copied, chunk.count(), &me_.ahead);
    pad_last_strip(me_.simd, buffer_, copied, chunk.count());
    if (stores_ && in_place_ == 0 && static_cast<const void*>(results.data) != old.data)
      output_ahead = {results.readable(), lines_, chunk.count(), 1};
  }

  __attribute__((noinline)) void store(const chunk_cursor& chunk) const {
    if (!stores_ || in_place_ >= lines_) return;
    copy_block(me_.simd, output_.from(in_place_, chunk.first()), buffer_.readable(),
               lines_ - in_place_, chunk.count(), &me_.ahead);
  }

 private:
  index lines_in_place() const {
    if (me_.transposed) return round_up(lines_, tuned::sweep_lines);
    const bool side_by_side = !converts<Types> && input_.line_stride == 1 &&
                              output_.line_stride == 1 && input_.bundles.lines == 0;
    return side_by_side ? lines_ / tuned::sweep_lines * tuned::sweep_lines : 0;
  }

  const worker& me_;
  const block<const Input> input_;
  const block<Output> output_;
  const block<T> buffer_;
  const index lines_;
  const index in_place_;
  const bool stores_;
};

}  // namespace bkma::detail::cpu
