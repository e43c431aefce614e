// bkma._native: the built-in operators as objects that plan and run a call, and their kept plans.
#include "buffer.hpp"
#include "interpreter.hpp"
#include "operator_plans.hpp"

#include <bkma/ops/built_in.hpp>
#include <bkma/pattern/plan.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <functional>

namespace bkma::python {
namespace {

namespace nb = nanobind;

std::vector<index> to_list(const dims& values) { return {values.begin(), values.end()}; }

/// Runs a plan on the output's device. `foreign` has the streams of arrays from other frameworks
/// than the one that `stream` belongs to. The host waits for them first, and for the work last.
/// Returns the plan if it may be kept for a later call.
std::optional<plan> run_call(const std::function<plan(const queue&)>& make, buffer& output,
                             std::uintptr_t stream, const std::vector<std::uintptr_t>& foreign) {
  const queue on = queue_on(output.device(), stream);
  detail::device& device = detail::device_of(on);
  const signal_watch signals(on);
  for (const std::uintptr_t other : foreign) {
    if (other != stream) detail::device_of(queue_on(output.device(), other)).synchronize();
  }
  report_earlier_calls(on);
  plan planned = make(on);
  output.reached = progress::partly_written;
  planned.run();
  output.reached = progress::written;
  if (!foreign.empty()) {
    device.synchronize();
    device.report_broken_reach();
  } else if (may_keep(planned, output.device(), stream)) {
    return planned;
  }
  return std::nullopt;
}

template <class Step>
std::optional<plan> run_step(const Step& step, const buffer& input, buffer& output, int axis,
                             std::uintptr_t stream, const std::vector<std::uintptr_t>& foreign) {
  const auto make = [&](const queue& on) {
    return std::visit(
        [&]<class T>(const view<T>& results) -> plan {
          if constexpr (Step::takes_halves || std::is_floating_point_v<T>) {
            return make_plan(on, lines(std::get<view<T>>(input.values()), results, axis), step);
          } else {
            detail::refuse("this operator does not take elements of 16 bits");
          }
        },
        output.values());
  };
  try {
    const without_gil released;
    return run_call(std::cref(make), output, stream, foreign);
  } catch (const signal_watch::interrupted&) {
    throw nb::python_error();
  }
}

template <class Step, class... Fields>
auto add_step(nb::module_& native, const char* name) {
  return nb::class_<Step>(native, name)
      .def(
          "__init__", [](Step* made, const Fields&... fields) { new (made) Step{fields...}; },
          (static_cast<void>(sizeof(Fields)), nb::arg().none())...)
      .def("run", run_step<Step>);
}

void raise_as_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    set_python_error(failure);
  }
}

void add_arguments(nb::module_& native) {
  nb::class_<coefficients>(native, "Coefficients")
      .def_prop_ro("shape", [](const coefficients& self) { return to_list(self.shape()); });
  nb::enum_<progress>(native, "Progress")
      .value("untouched", progress::untouched)
      .value("partly_written", progress::partly_written)
      .value("written", progress::written);
  nb::class_<buffer>(native, "Buffer")
      .def(nb::init<const nb::ndarray<nb::ro>&, bool, device_number>(), nb::arg().noconvert(),
           nb::arg(), nb::arg().none())
      .def_prop_ro("shape", [](const buffer& self) { return to_list(self.shape()); })
      .def_prop_ro("strides", [](const buffer& self) { return to_list(self.strides()); })
      .def_prop_ro("device", &buffer::device)
      .def_ro("reached", &buffer::reached)
      .def("empty", &buffer::empty)
      .def("to_jax", &buffer::to_jax)
      .def("copied", &buffer::copied)
      .def("viewed", &buffer::viewed);
  nb::enum_<boundary_mode>(native, "Mode")
      .value("periodic", periodic)
      .value("nearest", nearest)
      .value("constant", boundary_mode::constant)
      .value("reflect", reflect)
      .value("mirror", mirror);
  nb::class_<boundary<double>>(native, "Boundary")
      .def("__init__", [](boundary<double>* made, boundary_mode mode, double value) {
        (new (made) boundary<double>(mode))->value = value;
      });
  nb::enum_<activation>(native, "Activation")
      .value("none", activation::none)
      .value("relu", activation::relu)
      .value("silu", activation::silu);
  nb::enum_<interpolation>(native, "Interpolation")
      .value("spline", interpolation::spline)
      .value("lagrange", interpolation::lagrange);
}

/// CuPy's own `with device:` makes a context on the card that it goes back to.
void add_card_scope(nb::module_& native) {
  struct on_card {
    int device;
    std::shared_ptr<void> entered;
  };
  nb::class_<on_card>(native, "OnCard")
      .def("__init__", [](on_card* made, int device) { new (made) on_card{device, nullptr}; })
      .def("__enter__", [](on_card& self) { self.entered = enter_card(self.device); })
      .def("__exit__", [](on_card& self, const nb::args&) { self.entered.reset(); });
}

void add_steps(nb::module_& native) {
  using outside = boundary<double>;
  using optional = std::optional<coefficients>;
  add_step<correlate1d, coefficients, outside, index>(native, "Correlate1d");
  add_step<convolve1d, coefficients, outside, index>(native, "Convolve1d");
  add_step<conv1d, coefficients, optional, index, index, index, index, index, outside, activation>(
      native, "Conv1d")
      .def("output_shape", [](const conv1d& self, const std::vector<index>& input) {
        return to_list(self.output_shape(dims(input)));
      });
  add_step<shift, coefficients, interpolation, int, outside, double, std::optional<double>>(
      native, "Shift");
  add_step<spline_filter1d, int, boundary_mode>(native, "SplineFilter1d");
  add_step<solve_tridiagonal, coefficients, coefficients, coefficients, bool, bool>(
      native, "SolveTridiagonal");
  add_step<cumsum, bool>(native, "Cumsum");
  add_step<linear_recurrence, coefficients, bool>(native, "LinearRecurrence");
  add_step<sosfilt, coefficients, optional>(native, "Sosfilt")
      .def("filters_floats_in_double",
           [](const sosfilt& self) { return detail::filters_floats_in_double(self.sos); })
      .def("leave_states_in", [](sosfilt& self, const buffer& zf) {
        std::visit(
            [&]<class T>(const view<T>& states) {
              if constexpr (std::is_floating_point_v<T>) self.zf = states;
            },
            zf.values());
      });
}

void add_kept_plans(nb::module_& native) {
  const nb::class_<plan> opaque(native, "Plan");
  nb::class_<array_kind>(native, "ArrayKind")
      .def(nb::init<nb::object, nb::object, nb::object, nb::object>(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), nb::arg().none());
  nb::enum_<role>(native, "Role")
      .value("option", role::option)
      .value("input", role::input)
      .value("output", role::output)
      .value("coefficients", role::coefficients)
      .value("examined_coefficients", role::examined_coefficients);
  nb::class_<operator_plans>(native, "OperatorPlans")
      .def(nb::init<std::vector<nb::str>, std::vector<role>, nb::object, nb::tuple, nb::object>())
      .def("run", &operator_plans::run)
      .def("key", &operator_plans::key)
      .def("keep", &operator_plans::keep)
      .def_prop_ro("hits", &operator_plans::hits);
  native.def("clear_plans", clear_plans);
  native.def("count_plans", count_plans);
  native.def("abandon_plans", abandon_plans);
}

}  // namespace
}  // namespace bkma::python

NB_MODULE(_native, native) {  // NOLINT: the macro's own code.
  nanobind::register_exception_translator(bkma::python::raise_as_python);
  bkma::python::add_arguments(native);
  bkma::python::add_card_scope(native);
  bkma::python::add_steps(native);
  bkma::python::add_kept_plans(native);
  native.def("stop_other_threads", bkma::python::stop_other_threads);
  // A thread that was stopped inside a call keeps its objects.
  nanobind::set_leak_warnings(false);
}
