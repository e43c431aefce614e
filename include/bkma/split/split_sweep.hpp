// A sweep on split lines. Each rank learns from the one before it the state that enters its block.
//
// In a relay, that is the state in which the other's sweep ended, so the ranks work on different
// batches at once. Otherwise they all summarise their blocks first, and pass on a state as soon as
// they have advanced it by that summary.
#pragma once

#include <bkma/pattern/sweep_step.hpp>
#include <bkma/split/batch_setting.hpp>
#include <bkma/split/sweep_part.hpp>

#include <algorithm>

namespace bkma::detail {

template <class Toolchain, class Work>
class split_sweep {
  using T = typename Work::element;
  using state = typename Work::state;
  using summary = typename Work::summary;

 public:
  split_sweep(const batch_setting<T>& batch, const Work& work)
      : batch_(batch),
        program_(batch.program),
        placed_(batch.place(work)),
        holders_(batch.blocks.holders(Work::is_backward)),
        turn_(static_cast<std::size_t>(std::ranges::find(holders_, batch.blocks.rank) -
                                       holders_.begin())) {}

  void add() {
    if (holders_.empty()) {
      if (Work::reduces) perform<state>(line_task::finish, perform<state>(line_task::start));
      return;
    }
    // Every rank of a line has its results.
    if (is_last()) {
      const view<state> leaving = pass_state_on();
      if (Work::finishes_lines) finish_everywhere(leaving);
    } else {
      if (turn_ < holders_.size()) pass_state_on();
      if (Work::finishes_lines) perform<state>(line_task::finish, receive<state>(holders_.back()));
    }
  }

 private:
  void finish_everywhere(const view<state>& leaving) {
    for (int other = 0; other < batch_.blocks.ranks(); ++other) {
      if (other != batch_.blocks.rank) program_.send(other, leaving);
    }
    perform<state>(line_task::finish, leaving);
  }

  bool is_first() const { return turn_ == 0; }
  bool is_last() const { return turn_ + 1 == holders_.size(); }

  /// Returns the states that leave the block.
  view<state> pass_state_on() {
    if constexpr (Work::combines) {
      if (Work::closed || !batch_.relays) {
        own_ = summarise();
        const view<state> entering = entering_states();
        const view<state> leaving = perform<state>(line_task::advance, entering);
        if (!is_last()) program_.send(holders_[turn_ + 1], leaving);
        if (!Work::reduces) sweep(entering);
        return leaving;
      }
    }
    const view<state> leaving = sweep(entering_states());
    if (!is_last()) program_.send(holders_[turn_ + 1], leaving);
    return leaving;
  }

  view<state> entering_states() {
    if constexpr (Work::closed) {
      const view<summary> so_far =
          is_first() ? own_
                     : perform<summary>(line_task::append, receive<summary>(holders_[turn_ - 1]));
      if (is_last()) {
        const view<state> closed = perform<state>(line_task::close, so_far);
        if (is_first()) return closed;
        program_.send(holders_.front(), closed);
      } else {
        program_.send(holders_[turn_ + 1], so_far);
      }
      if (is_first()) return receive<state>(holders_.back());
    }
    return is_first() ? perform<state>(line_task::start) : receive<state>(holders_[turn_ - 1]);
  }

  template <class V>
  view<V> for_each_line() const {
    return program_.buffer<V>({batch_.line_count()});
  }

  template <class V>
  view<V> receive(int from) const {
    const view<V> values = for_each_line<V>();
    program_.receive(from, values);
    return values;
  }

  template <class Given, class Taken = state>
  view<Given> perform(line_task task, const view<Taken>& taken = {nullptr, {0}}) const {
    using tasks = line_tasks<Work>;
    const index count = batch_.line_count();
    const view<Given> given =
        task == line_task::finish ? view<Given>(nullptr, {0}) : for_each_line<Given>();
    const view<const summary> own = own_;
    const view<const T> values = batch_.values;
    program_.run<Toolchain>(items(divide_up(count, tasks::lines_in_item)),
                            minor_step(tasks{placed_,
                                             task,
                                             count,
                                             taken.data(),
                                             own.data(),
                                             given.data(),
                                             {values, batch_.axis},
                                             batch_.blocks.own().first}),
                            {{"first_line", batch_.first_line},
                             {"taken", view<const Taken>(taken)},
                             {"own", own},
                             {"given", given},
                             {"values", values}});
    return given;
  }

  /// Carries what enters through the block's points from `skipped` on, and returns what leaves.
  template <class Part, direction Way, bool Reduces, class V>
  view<V> carry(const view<V>& entering, index skipped) const {
    using carried = typename Part::state;
    const view<V> leaving = for_each_line<V>();
    const auto op = part_operator<Part>(
        placed_, {reinterpret_cast<const carried*>(entering.data()),
                  reinterpret_cast<carried*>(leaving.data()), batch_.blocks.own().first + skipped});
    const view<T> points = batch_.points_of(batch_.values, skipped, batch_.own_count() - skipped);
    program_.run<Toolchain>(
        line_set<T>(points, Reduces ? points : batch_.between_steps(), batch_.axis),
        sweep_description<std::remove_const_t<decltype(op)>, Way, Reduces>{{}, op},
        {{"first_line", batch_.first_line},
         {"entering", view<const V>(entering)},
         {"leaving", leaving}});
    return leaving;
  }

  view<state> sweep(const view<state>& entering) const {
    constexpr direction way = Work::is_backward ? direction::backward : direction::forward;
    return carry<continued_part<Work>, way, Work::reduces>(entering, 0);
  }

  /// No summary is neutral, so the reduce starts from that of the first point.
  view<summary> summarise() const {
    const view<summary> first = perform<summary>(line_task::seed);
    if (batch_.own_count() == 1) return first;
    return carry<summarised_part<Work>, direction::forward, true>(first, 1);
  }

  const batch_setting<T>& batch_;
  batch_program& program_;
  placed_work<Work> placed_;
  std::vector<int> holders_;
  /// This rank's place among them. It is past the last if the rank has no points.
  std::size_t turn_;
  view<summary> own_{nullptr, {0}};
};

template <class Toolchain, class T, class Program, class Results, bool Backward, bool Reduces>
void add_split_step(const batch_setting<T>& batch,
                    const sweep_work<T, Program, Results, Backward, Reduces>& work) {
  split_sweep<Toolchain, sweep_work<T, Program, Results, Backward, Reduces>>(batch, work).add();
}

}  // namespace bkma::detail
