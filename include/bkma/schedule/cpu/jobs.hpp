// Turns a CPU plan into tasks for threads. Composed steps take turns on a block while it is in
// cache.
#pragma once

#include <bkma/backend/cpu/device.hpp>
#include <bkma/schedule/cpu/for_each.hpp>
#include <bkma/schedule/cpu/map.hpp>
#include <bkma/schedule/cpu/sweep.hpp>
#include <bkma/schedule/job.hpp>

namespace bkma::detail::cpu {

template <class Work, class T>
__attribute__((noinline)) void run_step(const Work& work, const task<T>& job, const worker<T>& me) {
  const auto body = [&]([[maybe_unused]] auto vectors) {
    if constexpr (Work::kind == pattern::map) {
      block_mapper<Work>(work, job, me).run();
    } else if constexpr (Work::kind == pattern::sweep) {
      block_sweeper<Work>(work, job, me).run();
    } else {
      run_teams<decltype(vectors)::value>(work, job, me);
    }
  };
  // The loops of a weighted map choose their instruction set themselves.
  if constexpr (requires { requires Work::weighted; }) {
    body(vector_bytes<16>{});
  } else {
    run_with(me.simd, body);
  }
}

/// What a segment must leave for its neighbours before any of them is written.
template <class Work, class T>
void publish_segment(const Work& work, const task<T>& job, const worker<T>& me) {
  if constexpr (Work::kind == pattern::map) {
    block_mapper<Work>::save_halos(work, job, me);
  } else if constexpr (Work::kind == pattern::sweep) {
    if constexpr (Work::combines) block_sweeper<Work>(work, job, me).save_summaries();
  }
}

template <class Threads, class T, class... Steps>
class cpu_job : public job {
 public:
  cpu_job(const plan& planned, const batch<T>& lines, const Steps&... steps)
      : job(planned.summary), plan_(planned), lines_(lines), steps_(tuple_of(steps...)) {}

  void run(device& on, std::byte* scratch) const override {
    const auto& host = static_cast<const host_device&>(on);
    unsigned broken_reach = 0;
    const auto each_task = [&](const auto& body) {
      const auto run_share = [&](index thread, index first, index last) {
        lookout watch(host.watched());
        task<T> next = task_at(first);
        for (index k = first; k < last && !watch.stops_before(next.lines); ++k) {
          const task<T> current = next;
          next = k + 1 < last ? task_at(k + 1) : without_lines(current);
          body(current, [&](std::size_t step) {
            return worker<T>{lines_,
                             plan_.steps[step],
                             host.simd(),
                             scratch + plan_.workspaces_at + thread * summary().on_chip_bytes,
                             plan_.workspaces_at > 0 ? scratch : nullptr,
                             summary().segments,
                             step + 1 == sizeof...(Steps) ? next : needed_later(current, step),
                             &broken_reach,
                             watch,
                             plan_.staged_at > 0};
          });
        }
      };
      Threads::share(summary().threads, summary().groups, run_share, host.watched());
      if (host.watched() != nullptr && host.watched()->happened()) throw interrupted();
    };
    if (plan_.workspaces_at > 0) {
      each_task([&](const task<T>& current, const auto& worker_for) {
        publish_segment(element<0>(steps_), current, worker_for(0));
      });
    }
    each_task([&](task<T> current, const auto& worker_for) {
      const block<T> output = current.output;
      const worker<T> me = worker_for(0);
      if (me.staged) {
        current.output = {me.template at<T>(plan_.staged_at), 1, summary().columns};
        copy_block(me.simd, current.output, current.input, current.lines, current.end);
        current.input = current.output.readable();
      }
      std::size_t step = 0;
      steps_.unpack([&](const auto&... work) {
        ((run_step(work, current, worker_for(step++)), current.input = current.output.readable()),
         ...);
      });
      if (me.staged) copy_block(me.simd, output, current.input, current.lines, current.end);
    });
    if (broken_reach != 0) fail_for_reach("an operator");
  }

 private:
  static task<T> without_lines(task<T> emptied) {
    emptied.lines = 0;
    return emptied;
  }

  /// What a step before the last should prefetch: at most a separate output that is yet untouched.
  task<T> needed_later(task<T> current, std::size_t step) const {
    if (step > 0 || plan_.staged_at == 0 || lines_.in_place) return without_lines(current);
    current.input = current.output.readable();
    return current;
  }

  task<T> task_at(index number) const {
    const geometry& sizes = lines_.sizes;
    const index column = number % plan_.column_tiles * summary().columns;
    const index segment = number / plan_.column_tiles % summary().segments;
    const index slab = number / plan_.column_tiles / summary().segments;
    const index begin = segment * plan_.segment_length;
    return {
        {lines_.input.line(slab, column), lines_.input.strides.column, lines_.input.strides.point},
        {lines_.output.line(slab, column), lines_.output.strides.column,
         lines_.output.strides.point},
        slab * sizes.columns + column,
        std::min(summary().columns, sizes.columns - column),
        segment,
        begin,
        std::min(begin + plan_.segment_length, sizes.length)};
  }

  plan plan_;
  batch<T> lines_;
  tuple<Steps...> steps_;
};

}  // namespace bkma::detail::cpu
