// A sweep on the CPU, as SIMD across lines: in the array itself if the axis is strided, else
// through a transposed buffer.
#pragma once

#include <bkma/kernel/cpu/lane_values.hpp>
#include <bkma/kernel/cpu/task.hpp>
#include <bkma/kernel/sweep_work.hpp>

namespace bkma::detail::cpu {

/// `Work` is the forward sweep, whichever way this one goes. The direction costs a CPU nothing at
/// run time, so an operator's two sweeps share their code.
template <class Types, class Work>
class block_sweeper {
  using T = typename Work::element;
  using Input = typename Types::input;
  using Output = typename Types::output;
  using line_type = typename Work::line_type;
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr index lanes = tuned::sweep_lines;
  static constexpr int row_cache_lines =
      static_cast<int>(divide_up(lanes * sizeof(T), tuned::cache_line_bytes));

 public:
  block_sweeper(const Work& work, bool backward, const task& given, const worker& me)
      : work_(work),
        direction_(backward ? -1 : 1),
        task_(given),
        me_(me),
        input_(given.input.as<const Input>()),
        output_(given.output.as<Output>()),
        prepared_(prepare_lines(work, given, me)),
        states_(me.at<state>(me.layout.states_at)),
        summaries_(me.at<summary>(me.layout.summaries_at)) {}

  /// Before any segment is written: what this one does to a state.
  void save_summaries() {
    summarise();
    for (index l = 0; l < task_.lines; ++l) saved_summary(task_.segment, l) = summaries_[l];
  }

  void run() {
    if constexpr (Work::closed) {
      if (me_.segments == 1 && !is_part()) summarise();
    }
    for (index l = 0; l < task_.lines; ++l) states_[l] = entering_state(l);
    if (Work::reduces && apart()) copy_to_output();
    if (!in_array()) ahead_ = me_.next_task<Input>(8 * me_.layout.chunk);
    if (is_reduced_by_summaries()) {
      if constexpr (Work::combines) {
        for (index l = 0; l < task_.lines; ++l)
          states_[l] = Work::advance(prepared(l), states_[l], saved_summary(task_.segment, l));
      }
    } else if (points() > 0) {
      walk<!Work::reduces>(0, states_,
                           [](const line_type& line, state& carried, const T& old, index i) {
                             return Work::step(line, carried, old, i, line.operands_at(i));
                           });
    }
    if constexpr (Work::fades) {
      for (index l = 0; is_part() && l < task_.lines; ++l)
        me_.overlap->spoiled[l] = !Work::is_finite(prepared(l), states_[l]);
    }
    if (task_.segment != place(me_.segments - 1, me_.segments)) return;
    for (index l = 0; l < task_.lines; ++l)
      work_.finish(prepared(l), me_.lines, task_.first_line + l, states_[l]);
  }

 private:
  const line_type& prepared(index line) const { return line_at<Work>(prepared_, line); }
  /// Where the k-th of `count` things in the sweep's order lies. With a branch here, compilers
  /// would make two copies of each loop.
  index place(index k, index count) const {
    return (1 - direction_) / 2 * (count - 1) + direction_ * k;
  }
  bool is_part() const { return Work::fades && me_.overlap != nullptr; }
  /// The position that the operator is given for point i of one of the task's lines.
  index on_line(index line, index i) const {
    return Work::fades ? i + line * task_.stacked_points : i;
  }

  index points() const { return task_.end - task_.begin; }
  index position(index k) const { return task_.begin + place(k, points()); }
  bool apart() const { return task_.input.data != task_.output.data; }
  bool is_reduced_by_summaries() const { return Work::reduces && me_.segments > 1; }
  bool in_array() const {
    return !converts<Types> && !me_.transposed && input_.line_stride == 1 &&
           output_.line_stride == 1;
  }

  /// A reduce leaves its lines as they are, also in a separate output.
  void copy_to_output() const {
    for (index l = 0; l < task_.lines; ++l) {
      BKMA_DETAIL_SCALAR
      for (index i = task_.begin; i < task_.end; ++i)
        output_.at(l, i) = convert<Output>(convert<T>(input_.at(l, i)));
    }
  }

  summary& saved_summary(index segment, index line) const {
    return reinterpret_cast<summary*>(
        me_.shared)[segment * me_.lines.sizes.lines() + task_.first_line + line];
  }

  void summarise() {
    const index first = position(0);
    for (index l = 0; l < task_.lines; ++l) {
      summaries_[l] = Work::summarise(prepared(l), convert<T>(input_.at(l, first)), first,
                                      prepared(l).operands_at(first));
    }
    walk<false>(1, summaries_, [](const line_type& line, summary& piece, const T& old, index i) {
      Work::extend(line, piece, old, i, line.operands_at(i));
      return old;
    });
  }

  state entering_state(index l) const {
    const index number = task_.first_line + l;
    if (is_part()) {
      if (me_.overlap->resumed != nullptr && me_.overlap->resumed[l]) return states_[l];
      return Work::start(prepared(l), me_.lines,
                         task_.stacked_points > 0 ? task_.first_line : number);
    }
    if constexpr (Work::combines) {
      const auto piece = [&](index k) {
        return me_.segments == 1 ? summaries_[l] : saved_summary(place(k, me_.segments), l);
      };
      state carried = Work::first_state(prepared(l), me_.lines, number, me_.segments, piece);
      for (index k = 0; k < place(task_.segment, me_.segments); ++k) {
        carried = Work::advance(prepared(l), carried, saved_summary(place(k, me_.segments), l));
      }
      return carried;
    } else {
      return Work::start(prepared(l), me_.lines, number);
    }
  }

  /// Calls visit(line, what it carries, old value, position) for each point but the first
  /// `skipped`, in the sweep's order. What that returns is the point's new value, if the walk
  /// `Stores`.
  template <bool Stores, class Carried, class Visit>
  void walk(index skipped, Carried* carried, const Visit& visit) {
    const index full_strips = task_.lines / lanes * lanes;
    if constexpr (!converts<Types>) {
      if (full_strips > 0 && in_array()) return walk_in_array<Stores>(skipped, carried, visit);
    }
    for (index strip = 0; strip < full_strips; strip += lanes)
      walk_transposed<Stores>(strip, skipped, carried, visit);
    // Chunk by chunk, so that lines which share cache lines load them once.
    for (index first = skipped; first < points(); first += me_.layout.chunk) {
      if (me_.watch.stops_before(task_.lines * me_.layout.chunk)) return;
      const index last = lesser(first + me_.layout.chunk, points());
      for (index l = full_strips; l < task_.lines; ++l) {
        Carried mine = carried[l];
        for (index k = first; k < last; ++k) {
          const index i = position(k);
          [[maybe_unused]] const T result =
              visit(prepared(l), mine, convert<T>(input_.at(l, i)), on_line(l, i));
          if constexpr (Stores) output_.at(l, i) = convert<Output>(result);
        }
        carried[l] = mine;
      }
    }
  }

  template <bool Stores, class Carried, class Visit>
  void visit_strip(index strip, index i, const T* old, T* results, Carried* carried,
                   const Visit& visit) const {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < lanes; ++l) {
      [[maybe_unused]] const T result =
          visit(prepared(strip + l), carried[strip + l], old[l], on_line(strip + l, i));
      if constexpr (Stores) results[l] = result;
    }
  }

  template <bool Stores, class Carried, class Visit>
  void walk_in_array(index skipped, Carried* carried, const Visit& visit) {
    const index full_strips = task_.lines / lanes * lanes;
    const index rows_ahead = divide_up(4096, task_.lines * index{sizeof(T)});
    for (index k = skipped; k < points() && !me_.watch.stops_before(task_.lines); ++k) {
      const index i = position(k);
      const T* old = &input_.at(0, i);
      T* results = &output_.at(0, i);
      ahead_ = k + rows_ahead < points()
                   ? prefetcher(input_.from(0, position(k + rows_ahead)), task_.lines, 1)
                   : prefetcher();
      for (index strip = 0; strip < full_strips; strip += lanes) {
        ahead_.advance(row_cache_lines);
        visit_strip<Stores>(strip, i, old + strip, results + strip, carried, visit);
      }
      BKMA_DETAIL_SCALAR
      for (index l = full_strips; l < task_.lines; ++l) {
        [[maybe_unused]] const T result = visit(prepared(l), carried[l], old[l], on_line(l, i));
        if constexpr (Stores) results[l] = result;
      }
    }
  }

  template <bool Stores, class Carried, class Visit>
  void walk_transposed(index strip, index skipped, Carried* carried, const Visit& visit) {
    const bool copies = !me_.transposed;
    const index chunk = copies ? me_.layout.chunk : points();
    const block<T> buffer = copies ? block<T>{me_.at<T>(me_.layout.buffer_at), 1, lanes}
                                   : task_.output.as<T>().from(strip, task_.begin);
    const index chunks = divide_up(points(), chunk);
    lane_values<Carried, lanes> held;
    for (index l = 0; l < lanes; ++l) held.store(l, carried[strip + l]);
    for (index c = 0; c < chunks && !me_.watch.stops_before(lanes * chunk); ++c) {
      const index first = task_.begin + place(c, chunks) * chunk;
      const index rows = lesser(chunk, task_.end - first);
      const block<Output> output = output_.from(strip, first);
      if (copies) copy_block(me_.simd, buffer, input_.from(strip, first), lanes, rows, &ahead_);
      prefetcher wanted = Stores && apart() ? prefetcher(output.readable(), lanes, rows) : ahead_;
      for (index k = c == 0 ? skipped : 0; k < rows; ++k) {
        const index row = place(k, rows);
        T* values = &buffer.at(0, row);
        wanted.advance(row_cache_lines);
        BKMA_DETAIL_SIMD
        for (index l = 0; l < lanes; ++l) {
          Carried mine;
          held.load(l, mine);
          values[l] = visit(prepared(strip + l), mine, values[l], on_line(strip + l, first + row));
          held.store(l, mine);
        }
      }
      if (!Stores || !apart()) ahead_ = wanted;
      if (Stores && copies) copy_block(me_.simd, output, buffer.readable(), lanes, rows, &ahead_);
    }
    for (index l = 0; l < lanes; ++l) held.load(l, carried[strip + l]);
  }

  const Work& work_;
  const index direction_;
  const task task_;
  const worker& me_;
  const block<const Input> input_;
  const block<Output> output_;
  const line_type* prepared_;
  state* states_;
  summary* summaries_;
  prefetcher ahead_;
};

template <class Types, class Work>
__attribute__((noinline)) void run_sweep(const Work& work, bool backward, const task& given,
                                         const worker& me) {
  run_with(me.simd,
           [&](auto /*vectors*/) { block_sweeper<Types, Work>(work, backward, given, me).run(); });
}

template <class Types, class Work>
__attribute__((noinline)) void summarise_segment(const Work& work, bool backward, const task& given,
                                                 const worker& me) {
  block_sweeper<Types, Work>(work, backward, given, me).save_summaries();
}

}  // namespace bkma::detail::cpu
