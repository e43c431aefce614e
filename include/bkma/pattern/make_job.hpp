// From a call's arguments to planned work: check, fold, bind, plan.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/lines.hpp>
#include <bkma/pattern/operands.hpp>
#include <bkma/schedule/cpu/jobs.hpp>
#include <bkma/schedule/gpu/jobs.hpp>

namespace bkma::detail {

/// Nothing is allocated yet, and no address has been looked at.
struct planned_call {
  std::unique_ptr<job> work;
  std::vector<footprint> arguments;
};

template <class T>
array_layout layout_of(const folded_array<T>& array) {
  return {array.strides, static_cast<index>(reinterpret_cast<std::uintptr_t>(array.data))};
}

[[noreturn]] inline void refuse_uncompiled(const queue& on) {
  refuse("the queue runs on ", on.name(), ", but this operator's file was not compiled for it; ",
         about(on.backend()).compiler);
}

template <class Toolchain, class T, class... Works>
std::unique_ptr<job> make_job(const queue& on, const batch<T>& lines, const plan_options& options,
                              const Works&... works) {
  using launcher = typename Toolchain::launcher;
  if (std::is_same_v<T, double> && !on.limits().fp64) refuse_fp64(device_of(on));
  request asked{lines.sizes,
                sizeof(T),
                layout_of(lines.input),
                layout_of(lines.output),
                lines.in_place,
                {works.needs()...},
                on.limits(),
                options};
  if (lines.sizes.lines() == 0 || (lines.output_length == 0 && !std::is_same_v<T, no_element>)) {
    return std::make_unique<job>();
  }
  if (!on.limits().gpu) {
    if (!Toolchain::threads::parallel) asked.limits.units = 1;
    if (const auto planned = cpu::make_plan(asked)) {
      return std::make_unique<cpu::cpu_job<typename Toolchain::threads, T, Works...>>(
          *planned, lines, works...);
    }
  } else if constexpr (std::is_void_v<launcher>) {  // NOLINT(bugprone-branch-clone)
    refuse_uncompiled(on);
  } else if (on.backend() != launcher::kind) {
    refuse_uncompiled(on);
  } else if (const auto planned = gpu::make_plan(asked)) {
    return std::make_unique<gpu::gpu_job<launcher, T, Works...>>(*planned, lines, works...);
  }

  std::vector<std::unique_ptr<job>> passes;
  if constexpr (sizeof...(Works) > 1) {
    const batch<T> in_place{lines.sizes,  {lines.output.data, lines.output.strides},
                            lines.output, lines.numbering,
                            true,         lines.output_length};
    const auto add_pass = [&](const auto& work) {
      const step_needs needs = work.needs();
      plan_options own = options;
      // A schedule that is forced on composed steps holds for those that have it.
      if (!has_schedule(needs, own.schedule)) own.schedule = schedule::automatic;
      passes.push_back(make_job<Toolchain>(on, passes.empty() ? lines : in_place, own, work));
    };
    (add_pass(works), ...);
  }
  return std::make_unique<job_sequence>(std::move(passes));
}

template <class T>
std::vector<footprint> footprints_of(const line_set<T>& lines) {
  if (!lines.in_place()) return {{"the output", lines.output()}, {"the input", lines.input()}};
  footprint whole("the array", lines.input());
  whole.written = true;
  return {whole};
}

template <class Toolchain, class T, class... Steps>
planned_call plan_steps(const queue& on, const line_set<T>& lines, const plan_options& options,
                        const Steps&... steps) {
  const view<const T>& input = lines.input();
  const view<T>& output = lines.output();
  using last_work = decltype((steps.template bind<T>(std::declval<operand_binder&>()), ...));
  lines.check_shapes(sizeof...(Steps) == 1 && last_work::kind == pattern::map);
  planned_call call{nullptr, footprints_of(lines)};

  const folding folded(input.shape(), lines.axis(), input.strides(), output.strides(),
                       on.limits().gpu ? column_rule::interleaved : column_rule::nearest);
  const batch<T> folded_lines{folded.sizes(),
                              {input.data(), folded.fold(input.strides())},
                              {output.data(), folded.fold(output.strides())},
                              folded.numbering(),
                              lines.in_place(),
                              output.shape()[lines.axis()]};
  operand_binder binder(output.shape(), lines.axis(), folded, call.arguments);
  const std::tuple<decltype(steps.template bind<T>(binder))...> works{
      steps.template bind<T>(binder)...};
  call.work = std::apply(
      [&](const auto&... work) { return make_job<Toolchain>(on, folded_lines, options, work...); },
      works);
  return call;
}

/// Refuses arguments that the device cannot reach, or whose writes would collide.
inline void check_arguments(const queue& on, const std::vector<footprint>& arguments) {
  for (const footprint& argument : arguments) {
    if (argument.empty) continue;
    if (argument.data == nullptr) refuse(argument.name, " has a null pointer");
    if (argument.address() % argument.alignment != 0) {
      refuse(argument.name, " is not aligned to ", argument.alignment,
             " bytes, as its elements require");
    }
    if (argument.memory == memory_kind::gpu && !on.limits().gpu) {
      refuse(argument.name,
             " is in GPU memory, but the queue runs on the CPU; use the array's queue");
    }
    device_of(on).check_address(argument.data, argument.name);
  }
  check_disjoint(arguments);
}

}  // namespace bkma::detail
