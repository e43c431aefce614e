// The part of a map on the CPU that moves values, which all operators of one element type share.
// Old values are staged line by line, transposed if the axis is strided, so that every operator
// runs as SIMD along a contiguous line, whatever offset each line has. Lines stay side by side only
// if their weights are in a table, or if the operator treats them all alike.
#pragma once

#include <bkma/kernel/cpu/task.hpp>
#include <bkma/kernel/cpu/weighted_rows.hpp>

namespace bkma::detail::cpu {

/// Points `begin` to `end` of each of a task's lines, for an operator to compute.
template <class T>
struct staged_points {
  const task& given;
  const worker& me;
  /// The old values. Their first column is point `origin` of the lines.
  block<T> old{};
  index origin = 0;
  index begin = 0;
  index end = 0;
  /// Starts at point `begin`.
  block<T> results{};
  /// Null until the operator has prepared the task's lines.
  const void* prepared = nullptr;
  unsigned strayed = 0;
  weight_table<T> table{};
  /// The lines are side by side, with no table.
  bool crossed = false;
};

/// All that staging needs to know of a map's operator.
template <class T>
struct map_outline {
  const void* work;
  void (*map_points)(const void* work, staged_points<T>& points);
  /// Null unless the operator gives weights. It fills the table if the lines' windows lie alike.
  void (*tabulate)(const void* work, staged_points<T>& points);
  const boundary<T>& outside;
  index reach;
  /// About how many operations a point takes.
  index terms;
  bool crosses_lines;
};

template <class Types>
class map_stager {
  using T = typename Types::working;
  using Input = typename Types::input;
  using Output = typename Types::output;

 public:
  map_stager(const map_outline<T>& map, const task& given, const worker& me)
      : map_(map),
        task_(given),
        me_(me),
        input_(given.input.as<const Input>()),
        length_(me.lines.sizes.length),
        margin_(me.layout.margin),
        streamed_(me.layout.schedule == schedule::streamed),
        buffer_{me.at<T>(me.layout.buffer_at) + me.layout.front, me.layout.pitch, 1},
        points_{given, me} {}

  /// A streamed map is laid out as on the GPU (see gpu/streamed_map.hpp), with one buffer. A tiled
  /// one is staged whole, and computed in the same chunks.
  __attribute__((noinline)) void run() {
    choose_layout();
    const index chunk = me_.layout.chunk;
    const index lag = streamed_ ? margin_ / 2 : 0;
    const index first_point = streamed_ ? task_.end - round_up(task_.end - task_.begin, chunk) : 0;
    // With very wide windows, even one chunk is too long to keep an interruption waiting.
    const index terms_per_point = task_.lines * greater(map_.terms, index{1});
    const index points_at_once =
        round_up(divide_up(tuned::uninterrupted_operations, terms_per_point), tuned::block_points);
    if (streamed_) {
      stage_halos(task_.begin - first_point);
    } else {
      me_.aim_at_next_task<Input>(length_, passes());
      stage_whole_lines();
    }
    for (index point = first_point; point < task_.end; point += chunk) {
      const bool last = point + chunk >= task_.end;
      if (streamed_) {
        if (last) {
          me_.aim_at_next_task<Input>(chunk, passes());
        } else if (me_.next != nullptr) {
          me_.ahead = {input_.from(0, point + chunk), task_.lines, chunk, passes()};
        }
        stage_chunk(point);
      }
      const index begin = greater(task_.begin, point - lag);
      const index end = lesser(last ? task_.end : point + chunk - lag, me_.lines.output_length);
      for (index first = begin; first < end; first += points_at_once) {
        const index count = lesser(points_at_once, end - first);
        if (me_.watch.stops_before(count * terms_per_point)) return;
        map_points(streamed_ ? point : 0, first, first + count);
      }
      if (streamed_ && !last) keep_history();
    }
    if (points_.strayed != 0) __atomic_store_n(me_.broken_reach, 1U, __ATOMIC_RELAXED);
  }

  /// Before any segment is written: the old values on both sides of this one.
  void save_halos() const { read_halos(saved_halos(), saved_halos().from(0, map_.reach)); }

 private:
  void choose_layout() {
    if (me_.layout.side_by_side) {
      if (map_.tabulate != nullptr) map_.tabulate(map_.work, points_);
      points_.crossed = map_.crosses_lines && task_.lines >= burst_points(sizeof(T));
    }
    if (side_by_side()) {
      const index pitch = row_pitch(task_.lines, sizeof(T));
      buffer_ = {me_.at<T>(me_.layout.buffer_at) + me_.layout.front * pitch, 1, pitch};
    }
    points_.old = buffer_;
  }

  bool side_by_side() const { return points_.table.taps > 0 || points_.crossed; }

  bool writes_directly() const {
    if (!side_by_side()) return me_.layout.writes_directly;
    const untyped_block& output = task_.output;
    return std::is_same_v<T, Output> && output.line_stride == 1 && output.bundles.lines == 0 &&
           (task_.lines >= tuned::dense_row_lines || output.point_stride == task_.lines);
  }

  /// The copies in and out share the prefetching with the operator.
  index passes() const { return writes_directly() ? 2 : 3; }

  block<T> saved_halos() const {
    const index first = task_.segment * me_.lines.sizes.lines() + task_.first_line;
    return {reinterpret_cast<T*>(me_.shared) + first * 2 * map_.reach, 2 * map_.reach, 1};
  }

  void read_halos(const block<T>& leading, const block<T>& trailing) const {
    if (me_.overlap != nullptr && me_.overlap->extended) {
      copy_block(me_.simd, leading, input_.from(0, task_.begin - map_.reach), task_.lines,
                 map_.reach);
      return copy_block(me_.simd, trailing, input_.from(0, task_.end), task_.lines, map_.reach);
    }
    copy_outside(me_.simd, leading, input_, task_.lines, length_, task_.begin - map_.reach,
                 map_.reach, map_.outside);
    copy_outside(me_.simd, trailing, input_, task_.lines, length_, task_.end, map_.reach,
                 map_.outside);
  }

  void stage_halos(index first_row) {
    const block<T> leading = buffer_.from(0, first_row - map_.reach);
    const block<T> trailing = buffer_.from(0, me_.layout.chunk);
    if (me_.shared == nullptr) return read_halos(leading, trailing);
    const block<const T> saved = saved_halos().readable();
    copy_block(me_.simd, leading, saved, task_.lines, map_.reach);
    copy_block(me_.simd, trailing, saved.from(0, map_.reach), task_.lines, map_.reach);
  }

  void stage_chunk(index point) {
    const index missing = greater(task_.begin - point, index{0});
    copy_block(me_.simd, buffer_.from(0, missing), input_.from(0, point + missing), task_.lines,
               me_.layout.chunk - missing, &me_.ahead);
  }

  /// The margin is a whole number of copy_run's vectors, so this is right even where the two
  /// overlap.
  void keep_history() {
    if (side_by_side()) {
      const index rows = margin_ / 2 + map_.reach;
      std::memmove(static_cast<void*>(&buffer_.at(0, -rows)),
                   &buffer_.at(0, me_.layout.chunk - rows),
                   static_cast<std::size_t>(rows * buffer_.point_stride) * sizeof(T));
      return;
    }
    for (index l = 0; l < task_.lines; ++l)
      copy_run(&buffer_.at(l, -margin_), &buffer_.at(l, me_.layout.chunk - margin_), margin_);
  }

  void stage_whole_lines() {
    copy_block(me_.simd, buffer_, input_, task_.lines, length_, &me_.ahead);
    for (const index first : {-margin_, length_}) {
      copy_outside(me_.simd, buffer_.from(0, first), buffer_.readable(), task_.lines, length_,
                   first, margin_, map_.outside);
    }
  }

  /// Where new values go: straight to the array if it can take them, or else first to a buffer. A
  /// chunk's can trail its windows through its own buffer, which is already in the nearest cache.
  block<T> results_from(index origin, index begin) const {
    if (writes_directly()) return task_.output.as<T>().from(0, begin);
    if (streamed_) return buffer_.from(0, begin - origin + margin_ / 2 - me_.layout.front);
    T* results = me_.at<T>(me_.layout.results_at);
    if (side_by_side()) return {results, 1, task_.lines};
    return {results, me_.layout.results_pitch, 1};
  }

  void map_points(index origin, index begin, index end) {
    points_.origin = origin;
    points_.begin = begin;
    points_.end = end;
    points_.results = results_from(origin, begin);
    if (points_.table.taps == 0) {
      map_.map_points(map_.work, points_);
    } else {
      points_.table.sum(me_.simd, points_.table,
                        buffer_.from(0, begin - origin + points_.table.offset), points_.results,
                        task_.lines, end - begin, me_.ahead);
    }
    if (writes_directly()) return;
    copy_block(me_.simd, task_.output.as<Output>().from(0, begin), points_.results.readable(),
               task_.lines, end - begin, &me_.ahead);
  }

  const map_outline<T>& map_;
  const task& task_;
  const worker& me_;
  const block<const Input> input_;
  const index length_;
  const index margin_;
  const bool streamed_;
  block<T> buffer_;
  staged_points<T> points_;
};

}  // namespace bkma::detail::cpu
