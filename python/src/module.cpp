// bkma._native: arrays, steps that plan and run a call, their kept plans, and the tape of a trace.
#include "bindings.hpp"
#include "buffer.hpp"
#include "interpreter.hpp"
#include "operator_plans.hpp"

#include <bkma/ops/built_in.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace bkma::python {
namespace {

namespace nb = nanobind;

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
      .def_static("at", &buffer::at)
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

void add_settings(nb::module_& native) {
  native.attr("version") = BKMA_VERSION;
  native.attr("compiler") = BKMA_COMPILER;
  native.attr("cuda_version") = BKMA_CUDA_VERSION;
  native.attr("cuda_architectures") = BKMA_CUDA_ARCHITECTURES;
  native.def("cpu_threads", cpu_threads);
  native.def("set_cpu_threads", set_cpu_threads);
  native.def("vector_bytes",
             [] { return 16 << static_cast<int>(detail::cpu::widest_instruction_set()); });
  native.def(
      "device_name", [](device_number device) { return queue_on(device, default_stream).name(); },
      nb::arg().none());
}

void add_kept_plans(nb::module_& native) {
  const nb::class_<plan_with_numbers> opaque(native, "Plan");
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
      .def("run", &operator_plans::run, nb::arg(), nb::arg(), nb::arg().none())
      .def("key", &operator_plans::key)
      .def("keep", &operator_plans::keep, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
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
  bkma::python::add_chains(native);
  bkma::python::add_built_in_steps(native);
  bkma::python::add_tracing(native);
  bkma::python::add_trees(native);
  bkma::python::add_xla_handlers(native);
  bkma::python::add_settings(native);
  bkma::python::add_kept_plans(native);
  native.def("stop_other_threads", bkma::python::stop_other_threads);
  // A thread that was stopped inside a call keeps its objects.
  nanobind::set_leak_warnings(false);
}
