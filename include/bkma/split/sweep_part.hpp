// A sweep's operators for a part of each line. Each takes a state for every line of a batch from
// one buffer, carries it through the part, and leaves it in another.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/kernel/sweep_work.hpp>
#include <bkma/split/placed_work.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

template <class State>
struct part_ends {
  BKMA_DETAIL_INLINE State start(line_info line) const { return entering[line.detail_position()]; }
  BKMA_DETAIL_INLINE void finish(const State& last, line_info line) const {
    leaving[line.detail_position()] = last;
  }

  void for_each_address(auto& visit) const { visit(entering, leaving); }

  const State* entering;
  State* leaving;
  /// The place of the part's first point on the whole line.
  index origin;
};

/// If all lines are prepared alike, the part has no `prepare` either, and a CPU's vectors share it.
template <class Work, bool Alike = decltype(Work::program)::uniform>
struct held_line {
  BKMA_DETAIL_INLINE typename Work::line_type get() const { return {op, {}}; }
  decltype(decltype(Work::program)::op) op;
};

template <class Work>
struct held_line<Work, false> {
  BKMA_DETAIL_INLINE const typename Work::line_type& get() const { return line; }
  typename Work::line_type line;
};

template <class Work>
struct serial_part : part_ends<typename Work::state> {
  using state = typename Work::state;
  using T = typename Work::element;

  BKMA_DETAIL_INLINE serial_part(const part_ends<state>& ends, const held_line<Work>& line)
      : part_ends<state>(ends), held(line) {}

  BKMA_DETAIL_INLINE auto step(state& carried, T x, index k) const {
    const index i = this->origin + k;
    [[maybe_unused]] T result = Work::step(held.get(), carried, x, i, held.get().operands_at(i));
    if constexpr (!Work::reduces) return result;
  }

  held_line<Work> held;
};

template <class Work>
struct combining_part : serial_part<Work> {
  using state = typename Work::state;
  using summary = typename Work::summary;
  using T = typename Work::element;

  BKMA_DETAIL_INLINE combining_part(const part_ends<state>& ends, const held_line<Work>& line)
      : serial_part<Work>(ends, line) {}

  BKMA_DETAIL_INLINE summary summarise(T x, index k) const {
    const index i = this->origin + k;
    return Work::summarise(this->held.get(), x, i, this->held.get().operands_at(i));
  }
  BKMA_DETAIL_INLINE void extend(summary& piece, T x, index k) const {
    const index i = this->origin + k;
    Work::extend(this->held.get(), piece, x, i, this->held.get().operands_at(i));
  }
  BKMA_DETAIL_INLINE summary combine(const summary& first, const summary& second) const {
    return this->held.get().op.combine(first, second);
  }
  BKMA_DETAIL_INLINE state advance(const state& before, const summary& piece) const {
    return Work::advance(this->held.get(), before, piece);
  }
};

template <class Work>
using continued_part = std::conditional_t<Work::combines, combining_part<Work>, serial_part<Work>>;

/// A type of its own, so that no schedule takes the summary's shortcuts, which know no direction.
template <class Summary>
struct part_summary {
  Summary value;
};

/// A reduce that finds the part's summary. It always runs forward, so for a backward sweep each
/// point goes before those that it has met.
template <class Work>
struct summarised_part : part_ends<part_summary<typename Work::summary>> {
  using state = part_summary<typename Work::summary>;
  using T = typename Work::element;

  BKMA_DETAIL_INLINE summarised_part(const part_ends<state>& ends, const held_line<Work>& line)
      : part_ends<state>(ends), held(line) {}

  BKMA_DETAIL_INLINE void step(state& so_far, T x, index k) const {
    if constexpr (Work::is_backward) {
      so_far = combine(so_far, summarise(x, k));
    } else {
      const index i = this->origin + k;
      Work::extend(held.get(), so_far.value, x, i, held.get().operands_at(i));
    }
  }
  BKMA_DETAIL_INLINE state summarise(T x, index k) const {
    const index i = this->origin + k;
    return {Work::summarise(held.get(), x, i, held.get().operands_at(i))};
  }
  BKMA_DETAIL_INLINE state combine(const state& lower, const state& higher) const {
    return {Work::is_backward ? held.get().op.combine(higher.value, lower.value)
                              : held.get().op.combine(lower.value, higher.value)};
  }

  held_line<Work> held;
};

template <class Part, class Work>
struct part_for_each_line {
  using detail_inner_program = decltype(Work::program);

  BKMA_DETAIL_INLINE Part prepare(line_info line) const {
    return {ends, {placed.prepare(line.detail_position())}};
  }

  void for_each_address(auto& visit) const { visit(placed, ends); }

  placed_work<Work> placed;
  part_ends<typename Part::state> ends;
};

template <class Part, class Work>
auto part_operator(const placed_work<Work>& placed, const part_ends<typename Part::state>& ends) {
  if constexpr (decltype(Work::program)::uniform) {
    return Part(ends, {placed.work.program.op});
  } else {
    return part_for_each_line<Part, Work>{placed, ends};
  }
}

/// What a rank does once for each line, between its sweeps and its messages.
enum class line_task : std::uint8_t {
  /// Gives the state that enters the line.
  start,
  /// Gives the summary of the part's first point.
  seed,
  /// Takes the summary of the blocks before, and gives that with the own one added.
  append,
  /// Takes the whole line's summary, and gives the state that enters the line.
  close,
  /// Takes the state that enters the block, and gives the one that leaves it.
  advance,
  /// Takes the state that leaves the line.
  finish
};

template <class Work>
struct line_tasks {
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr index lines_in_item = 256;

  BKMA_FN void operator()(auto& team, index item) const {
    const index first = item * lines_in_item;
    team.loop(lesser(count - first, +lines_in_item), [&](index k) { perform(first + k); });
  }

  BKMA_DETAIL_INLINE void perform(index k) const {
    auto line = placed.prepare(k);
    const auto* states = static_cast<const state*>(taken);
    if (task == line_task::start)
      static_cast<state*>(given)[k] = Work::start(line, placed.lines, placed.number_of(k));
    if (task == line_task::finish)
      placed.work.finish(line, placed.lines, placed.number_of(k), states[k]);
    if constexpr (Work::combines) {
      if (task == line_task::seed) {
        static_cast<summary*>(given)[k] =
            Work::summarise(line, values[k][0], origin, line.operands_at(origin));
      }
      if (task == line_task::advance)
        static_cast<state*>(given)[k] = Work::advance(line, states[k], own[k]);
    }
    if constexpr (Work::closed) {
      const auto* pieces = static_cast<const summary*>(taken);
      if (task == line_task::append)
        static_cast<summary*>(given)[k] = line.op.combine(pieces[k], own[k]);
      if (task == line_task::close) {
        summary whole = pieces[k];
        static_cast<state*>(given)[k] = line.op.close(whole);
      }
    }
  }

  void for_each_address(auto& visit) const { visit(placed, taken, own, given, values); }

  placed_work<Work> placed;
  line_task task;
  index count;
  const void* taken;
  /// The summaries of the rank's block.
  const summary* own;
  void* given;
  line_table<const typename Work::element> values;
  index origin;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
