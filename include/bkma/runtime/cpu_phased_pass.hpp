// What the CPU's passes for fading sweeps share. Each goes through all its tasks several times: in
// phases, between which all threads meet.
#pragma once

#include <bkma/runtime/cpu_pass.hpp>

namespace bkma::detail::cpu {

/// The same lines from another point and line on, if their elements have this many bytes.
inline untyped_block moved(untyped_block lines, index bytes, index points,
                           index skipped_lines = 0) {
  lines.data = static_cast<std::byte*>(lines.data) +
               (points * lines.point_stride + skipped_lines * lines.line_stride) * bytes;
  return lines;
}

/// What all the tasks of one run share.
template <class Sizing>
struct shared_run {
  index output_bytes() const {
    return chosen(planned.converted_output_bytes, planned.element_bytes);
  }

  void fill_with_nan(const untyped_block& output, index line, index begin, index end) const {
    if (begin >= end) return;
    // All ones are a NaN in each floating-point type.
    alignas(16) std::byte not_a_number[16];
    std::memset(not_a_number, 0xff, sizeof not_a_number);
    planned.kernels->cpu.store(host.simd(), moved(output, output_bytes(), begin, line),
                               {not_a_number, 0, 0}, 1, end - begin);
  }

  const trip& planned;
  const Sizing& sizes;
  const host_device& host;
  std::byte* scratch;
  const batch& lines;
  const step_bytes& operators;
  unsigned* broken_reach;
};

template <class Task, void (Task::*Phase)()>
void run_phase(const shared_run<typename Task::sizing_type>& shared) {
  const auto run_tasks = [](const void* erased, index thread, index first, index last) {
    const auto& run = *static_cast<const shared_run<typename Task::sizing_type>*>(erased);
    lookout watch(run.host.watched());
    for (index k = first; k < last && !watch.stops_before(1); ++k)
      (Task(run, thread, k, watch).*Phase)();
  };
  run_all_tasks(shared.planned, shared.sizes.summary, shared.host, {run_tasks, &shared});
}

template <class Task>
class phased_pass : public pass {
 public:
  phased_pass(trip planned, const typename Task::sizing_type& sizes)
      : pass(sizes.summary), trip_(std::move(planned)), sizes_(sizes) {}

  bool counts_on_fading() const override { return true; }

  void run(const run_context& context) const override {
    if (is_called_off(trip_)) return;
    const batch lines = context.lines_of(trip_);
    const step_bytes operators(trip_, context);
    unsigned broken_reach = 0;
    Task::run_phases({trip_, sizes_, static_cast<const host_device&>(context.on), context.scratch,
                      lines, operators, &broken_reach});
    if (broken_reach != 0) fail_for_reach("an operator");
  }

 private:
  trip trip_;
  typename Task::sizing_type sizes_;
};

}  // namespace bkma::detail::cpu
