// How a composite step is written: as other steps, with tables that the plan owns. The built-in
// operators are made in this way. See docs/composition.md.
#pragma once

#include <bkma/core/complex.hpp>
#include <bkma/pattern/add_trip.hpp>
#include <bkma/pattern/for_each_step.hpp>
#include <bkma/pattern/map_step.hpp>
#include <bkma/pattern/step_list.hpp>
#include <bkma/runtime/planner/items.hpp>

#include <vector>

namespace bkma {
namespace detail {

/// Its kernels are in the compiled library, so any compiler can use it on any of that one's
/// devices.
template <class Step>
concept built_in = requires { Step::takes_halves; };

/// Whether the library has the operator for lines of T.
template <built_in Step, class T>
constexpr bool takes() {
  if (complex_number<T>) return !requires { typename Step::is_real; };
  return std::is_same_v<T, float> || std::is_same_v<T, double> ||
         (!std::is_same_v<T, accumulator_t<T>> && Step::takes_halves);
}

/// What `along` returns. along.hpp defines it, and the class that joins trips along two axes.
template <class Step>
concept turns_axis = requires { typename Step::steps_along_axis; };

template <class Toolchain, class Types, class... Steps>
class plane_joiner;

/// Carries values in a kernel's arguments. A graph can capture that, but not a copy from the host.
struct carry_bytes {
  static constexpr team_kind suits = team_kind::wide;
  static constexpr index capacity = 1792;
  /// Past this, a copy that waits is quicker than the launches.
  static constexpr index most_bytes = 64 * tuning::kib;

  BKMA_FN void operator()(auto& team, index /*item*/) const {
    team.loop(divide_up(bytes, sizeof words[0]), [&](index k) { to[k] = words[k]; });
  }

  std::uint32_t* to;
  index bytes;
  std::uint32_t words[capacity / sizeof(std::uint32_t)];
};

template <class Action>
class host_pass : public pass {
 public:
  explicit host_pass(Action action) : action_(std::move(action)) {}
  void run(const run_context& /*context*/) const override { action_(); }

 private:
  Action action_;
};

}  // namespace detail

/// The list of a composite step's work. A composite step is a struct with `using is_step = void`
/// and a function `add_to(bkma::recipe&, lines)`, which bkma calls once, when it plans the call.
///
/// Nothing in the list runs until the plan does. In a `preview`, tables have null pointers. See
/// docs/composition.md#writing-a-composite-step.
class recipe {
 public:
  explicit recipe(detail::call_builder& call) : call_(call) {}

  /// The queue that the plan is for.
  const bkma::queue& queue() const { return call_.on(); }
  /// The options that the caller gave to `make_plan`.
  const plan_options& options() const { return call_.options(); }

  /// How many points of each line this MPI rank holds, or nothing if the lines are not split over
  /// ranks. Split lines have their whole length in `add_to`, but only these points are in memory,
  /// and only maps and sweeps may touch them.
  std::optional<index> own_points(int axis) const {
    const detail::held_points* points = call_.placed().points;
    return points == nullptr ? std::nullopt : std::optional(points->held.shape[axis]);
  }

  /// Returns a table: uninitialised memory on the device, which lives as long as the plan.
  template <class V>
  view<V> table(const dims& shape) {
    return {static_cast<V*>(
                call_.allocate_table(detail::checked_size(shape, sizeof(V)) * index{sizeof(V)})),
            shape};
  }

  /// A 1-D table that holds a copy of the host's values.
  template <class Toolchain = detail::toolchain, class V>
  view<const V> table_of(const std::vector<V>& values) {
    const auto count = static_cast<index>(values.size());
    return {static_cast<const V*>(upload<Toolchain>(values.data(), count * index{sizeof(V)})),
            {count}};
  }

  /// Makes an array an argument of the plan: it is checked beside the lines, and `plan::run` can be
  /// given another in its place. A view of const elements is taken to be only read.
  template <class V>
  void declare(const std::string& name, const view<V>& array) {
    call_.declare({call_.keep_name(name), array});
  }

  /// Adds a `for_each` over `count` items that fills tables. It runs in each run, before any step
  /// on the lines, so it must not touch them.
  template <class Toolchain = detail::toolchain, class Op, detail::operand_argument... Operands>
  void prepare(index count, const Op& op, const Operands&... operands) {
    detail::add_trip<Toolchain>(call_, detail::trip_stage::prepare, false, items(count),
                                detail::minor_step(op, operands...));
  }

  /// Adds a small `for_each` over `count` items that runs in its turn among the steps, and so may
  /// touch the lines.
  template <class Toolchain = detail::toolchain, class Op, detail::operand_argument... Operands>
  void follow(index count, const Op& op, const Operands&... operands) {
    detail::add_trip<Toolchain>(call_, detail::trip_stage::work, false, items(count),
                                detail::minor_step(op, operands...));
  }

  /// Adds steps on the lines, as `bkma::run` would run them. The plan's options apply to them. Give
  /// the composite step's own `lines` to the first `add`, and `output_in_place(lines)` to any later
  /// one.
  template <class Toolchain = detail::toolchain, class T, class Input, class Output,
            any_step... Steps>
  void add(const line_set<T, Input, Output>& lines, const Steps&... steps) {
    static_assert(sizeof...(Steps) > 0, "give at least one step");
    constexpr bool all_plain = (detail::is_plain<Steps> && ...);
    if constexpr (std::is_const_v<Output> && !only_reads<Steps...>()) {
      static_assert(!std::is_const_v<Output>,
                    "a read-only array cannot be updated; use lines(input, output, axis)");
    } else if constexpr (all_plain) {
      detail::add_trip<Toolchain>(call_, detail::trip_stage::work, true, lines, steps...);
    } else if constexpr ((detail::turns_axis<Steps> || ...)) {
      const detail::plane_joiner<Toolchain, detail::element_types<T, Input>, Steps...> planes(
          call_, lines, steps...);
      add_chain<Toolchain>(lines, steps...);
      planes.join();
    } else {
      add_chain<Toolchain>(lines, steps...);
    }
  }

  /// Adds steps on lines that go on beyond their ends. The steps are sweeps that fade, in both
  /// directions, and then a map with a reach, whose boundary extends the lines' old values. The
  /// sweeps are given positions outside the line too, so they take no per-point operands.
  template <class Toolchain = detail::toolchain, class T, detail::is_plain... Steps>
  void add(const line_set<T>& lines, const extension& beyond, const Steps&... steps) {
    static_assert(detail::can_overlap<detail::work_of<Steps, T>...>(),
                  "steps on an extended line are sweeps that fade, and then a map with a reach");
    detail::add_trip<Toolchain>(call_, detail::trip_stage::work, true, lines, steps...);
    call_.extend_last_trip(beyond);
  }

  /// Calls `action()` on the host at the end of each run, once all the work is on the queue.
  template <class Action>
  void afterwards(Action action) {
    call_.add_last_pass(call_.objects().make<detail::host_pass<Action>>(std::move(action)));
  }

  /// Whether the `for_each` operator `Op` can run on this queue's device, by its member `suits`.
  template <class Op>
  bool suits() const {
    return detail::runs_on(detail::suited_teams<Op>(), queue().limits().gpu);
  }

  /// The sizes that suit this device, for a `for_each` that cuts its own work into items. See
  /// docs/composition.md#sizing-items.
  line_cut cut(const line_items& work) const {
    return detail::choose_line_cut(queue().limits(), work, options().scratch_budget);
  }
  walk_cut cut(const walk_items& work) const {
    return detail::choose_walk_cut(queue().limits(), work, options().scratch_budget);
  }
  window_cut cut(const window_items& work) const {
    return detail::choose_window_cut(queue().limits(), work);
  }
  /// Whether a sweep with no `combine` would have threads enough to be quicker than one that
  /// combines large summaries.
  bool keeps_busy(const serial_sweeps& work) const {
    return detail::keeps_busy(queue().limits(), work);
  }

  /// The sizes that suit this device, for items in which each thread walks a whole line with
  /// `line_bytes` of scratch.
  line_shares share(index lines, index line_bytes) const {
    return detail::choose_line_shares(queue().limits(), lines, line_bytes);
  }

 private:
  /// Steps may change a read-only line on chip, if a reduce then takes a result from it.
  template <class First, class... Rest>
  static constexpr bool only_reads() {
    if constexpr (!detail::is_plain<First>) {
      return sizeof...(Rest) == 0 && !detail::built_in<First> && !detail::turns_axis<First>;
    } else if constexpr (sizeof...(Rest) == 0) {
      return First::reduces;
    } else {
      return (detail::is_plain<Rest> && ...) && only_reads<Rest...>();
    }
  }

  template <class Toolchain>
  BKMA_DETAIL_RARE const void* upload(const void* values, index bytes) {
    using detail::carry_bytes;
    auto* copy = static_cast<std::uint32_t*>(
        call_.allocate_table(detail::round_up(bytes, sizeof(std::uint32_t))));
    if (copy == nullptr) return nullptr;
    if (std::is_void_v<typename Toolchain::launcher> || !queue().limits().gpu ||
        bytes > carry_bytes::most_bytes) {
      detail::device_of(queue()).copy(copy, values, bytes, detail::transfer::to_device);
      detail::device_of(queue()).synchronize();
    } else if constexpr (!std::is_void_v<typename Toolchain::launcher>) {
      for (index done = 0; done < bytes; done += carry_bytes::capacity) {
        carry_bytes part{copy + done / index{sizeof *copy},
                         detail::lesser(bytes - done, index{carry_bytes::capacity}),
                         {}};
        std::memcpy(part.words, static_cast<const std::byte*>(values) + done,
                    static_cast<std::size_t>(part.bytes));
        detail::add_trip<Toolchain>(call_, detail::trip_stage::upload, false, items(1),
                                    detail::minor_step(part));
      }
    }
    return copy;
  }

  /// A chain is steps of which some are composite. The first takes the input to the output, and the
  /// others work there in place.
  template <class Toolchain, class T, class Input, class Output, class First, class... Rest>
  void add_chain(const line_set<T, Input, Output>& lines, const First& first, const Rest&... rest) {
    if constexpr (!std::is_const_v<Output> && !std::is_same_v<T, Output>) {
      static_assert(std::is_same_v<T, Output>,
                    "a built-in or composite step works in the element type of its output");
    } else if constexpr (!std::is_const_v<Output> && !std::is_same_v<T, Input> &&
                         !detail::is_plain<First>) {
      const auto convert = map_step(detail::unchanged{}, nearest);
      if (lines.input().shape() == lines.output().shape())
        return add_chain<Toolchain>(lines, convert, first, rest...);
      // The output cannot hold the converted input.
      const view<T> converted = table<T>(lines.input().shape());
      add_link<Toolchain>(line_set<T, Input>(lines.input(), converted, lines.axis()), convert);
      add_link<Toolchain>(line_set<T>(converted, lines.output(), lines.axis()), first);
      (add_link<Toolchain>(output_in_place(lines), rest), ...);
    } else {
      add_link<Toolchain>(lines, first);
      if constexpr (sizeof...(Rest) > 0) {
        using places = typename detail::places_for<step_list<First, Rest...>, T>::type;
        const detail::kernel_set* chain =
            chain_kernels<Toolchain, detail::element_types<T, Input>>(places{});
        ((call_.let_next_trip_join(chain), add_link<Toolchain>(output_in_place(lines), rest)), ...);
        call_.let_next_trip_join(nullptr);
      }
    }
  }

  /// The CPU needs no kernel for a chain: it calls one step after the other.
  template <class Toolchain, class Types, class... Places>
  static const detail::kernel_set* chain_kernels(step_list<Places...> /*places*/) {
    if constexpr (sizeof...(Places) > 1) {
      return detail::compiled<void, typename Toolchain::launcher, false, Types,
                              Places...>::kernels();
    } else {
      return &detail::no_kernels;
    }
  }

  template <class Toolchain, class T, class Input, class Output, class Step>
  void add_link(const line_set<T, Input, Output>& lines, const Step& step) {
    if constexpr (detail::is_plain<Step>) {
      detail::add_trip<Toolchain, true>(call_, detail::trip_stage::work, true, lines, step);
    } else if constexpr (detail::turns_axis<Step>) {
      const line_set<T, Input, Output> turned(lines.input(), lines.output(), step.axis);
      step.inner.unpack([&](const auto&... each) { add<Toolchain>(turned, each...); });
    } else {
      if constexpr (detail::built_in<Step>) {
        static_assert(
            detail::takes<Step, T>(),
            "a built-in operator takes float and double; convolutions and scans also take "
            "bkma::float16 and bkma::bfloat16; all but conv1d take complex numbers");
      }
      call_.enter_composite();
      step.add_to(*this, lines);
      call_.leave_composite();
    }
  }

  detail::call_builder& call_;
};

}  // namespace bkma
