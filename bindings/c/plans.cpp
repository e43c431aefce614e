// Plans for lists of steps that are known only at run time.
#include "handles.hpp"

struct bkma_plan {
  bkma::plan plan;
  int axis;
  std::string summary = to_string(plan.summary());
};

namespace bkma::c {
namespace {

using some_steps = std::span<const bkma_steps::step>;

/// One step of a list. On a GPU, a chain's kernel must be compiled beforehand, and only one is: for
/// a filter and then a solve, as compact differences need.
struct first_step {
  using is_step = void;
  template <class T>
  using steps = detail::steps_if_real<detail::correlation_steps, T>;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    std::visit(
        [&]<class Step>(const Step& own) {
          if constexpr (detail::takes<Step, T>()) {
            passes.add(lines, own);
          } else {
            detail::refuse(complex_number<T>
                               ? "conv1d takes no complex numbers"
                               : "only convolutions and scans take elements of 16 bits");
          }
        },
        step);
  }

  const bkma_steps::step& step;
};

struct all_steps {
  using is_step = void;
  template <class T>
  using steps = step_list<detail::tridiagonal_steps<T>, detail::banded_steps<T>>;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    const first_step first{list.front()};
    if (list.size() == 1) return first.add_to(passes, lines);
    const all_steps rest{list.subspan(1)};
    if constexpr (std::is_floating_point_v<T>) {
      passes.add(lines, first, rest);
    } else {
      first.add_to(passes, lines);
      rest.add_to(passes, output_in_place(lines));
    }
  }

  some_steps list;
};

template <class Use>
auto with_lines(const bkma_array* input, const bkma_array* output, int axis, const Use& use) {
  const bkma_array& results = output ? *output : required("input", input);
  if (required("input", input).memory == BKMA_COPIED || results.memory == BKMA_COPIED)
    detail::refuse("the input and the output must be BKMA_ON_DEVICE");
  if (results.type != input->type) detail::refuse("the input and the output must have one type");
  return with_view("input", input, [&]<class T>(const view<T>& old) {
    const view<T> fresh = with_view("output", &results, [](const auto& any) {
      return view<T>(reinterpret_cast<T*>(any.data()), any.shape(), any.strides());
    });
    return use(lines(old, fresh, axis));
  });
}

plan plan_for(bkma_queue* queue, const bkma_array* input, const bkma_array* output, int axis,
              const bkma_steps* steps) {
  const all_steps all{required("steps", steps).list};
  if (all.list.empty()) detail::refuse("the list of steps is empty");
  return with_lines(input, output, axis, [&](const auto& lines) {
    return make_plan(required("queue", queue).queue, lines, all);
  });
}

}  // namespace
}  // namespace bkma::c

bkma_status bkma_plan_create(bkma_queue* queue, const bkma_array* input, const bkma_array* output,
                             int axis, const bkma_steps* steps, bkma_plan** made) {
  return bkma::c::guarded([&] {
    bkma::c::required("made", made) = nullptr;
    *made = new bkma_plan{bkma::c::plan_for(queue, input, output, axis, steps), axis};
  });
}

bkma_status bkma_plan_run(bkma_plan* plan, const bkma_array* input, const bkma_array* output) {
  return bkma::c::guarded([&] {
    const bkma_plan& own = bkma::c::required("plan", plan);
    if (input == nullptr && output == nullptr) return own.plan.run();
    bkma::c::with_lines(input, output, own.axis, [&](const auto& lines) { own.plan.run(lines); });
  });
}

const char* bkma_plan_summary(const bkma_plan* plan) { return plan ? plan->summary.c_str() : ""; }

void bkma_plan_destroy(bkma_plan* plan) { delete plan; }

bkma_status bkma_run(bkma_queue* queue, const bkma_array* input, const bkma_array* output, int axis,
                     const bkma_steps* steps) {
  return bkma::c::guarded([&] { bkma::c::plan_for(queue, input, output, axis, steps).run(); });
}
