// The built-in operators, as objects that run a call or become a link of a chain.
#include "bindings.hpp"
#include "chain.hpp"

#include <bkma/ops/interpolate.hpp>
#include <bkma/ops/signal_parts.hpp>

#include <cxxabi.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// Goes from each line's end to its start. PyTorch could only copy an array to reverse it.
struct backward_sosfilt {
  using is_step = void;
  template <class T>
  using steps = sosfilt::steps<T>;
  static constexpr bool takes_halves = false;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    const auto reversed = [axis = lines.axis()]<class V>(const view<V>& array) {
      if (array.size() == 0) return array;
      dims strides = array.strides();
      strides[axis] = -strides[axis];
      return view<V>(array.data() - (array.shape()[axis] - 1) * strides[axis], array.shape(),
                     strides);
    };
    forward.add_to(passes,
                   line_set<T>(reversed(lines.input()), reversed(lines.output()), lines.axis()));
  }

  sosfilt forward;
};

/// Calls use(lines), with the lines in their own type.
template <class Step, class Result, class Use>
Result with_lines(const buffer& input, const buffer& output, int axis, const Use& use) {
  return std::visit(
      [&]<class T>(const view<T>& results) -> Result {
        if constexpr (detail::takes<Step, T>()) {
          return use(lines(std::get<view<T>>(input.values()), results, axis));
        } else {
          detail::refuse("this operator does not take elements of this type");
        }
      },
      output.values());
}

template <class Step>
std::optional<plan_with_numbers> run_step(const Step& step, const buffer& input, buffer& output,
                                          int axis, std::uintptr_t stream,
                                          const std::vector<std::uintptr_t>& foreign) {
  const auto make = [&](const queue& on) {
    return plan_with_numbers{with_lines<Step, plan>(
        input, output, axis, [&](const auto& all) { return make_plan(on, all, step); })};
  };
  return plan_and_run(std::cref(make), {output.device(), stream, foreign}, output.reached);
}

template <class Step>
std::string explain_step(const Step& step, const buffer& input, const buffer& output, int axis) {
  return to_string(with_lines<Step, plan_summary>(input, output, axis, [&](const auto& all) {
    return preview(queue_on(output.device(), default_stream), all, {}, step);
  }));
}

/// The compiler's own spelling of a type is one that NVRTC can read.
std::string spelling_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  if (!text) throw std::bad_alloc();
  return text.get();
}

template <class... Works>
const kernel_place& place_for(std::type_identity<detail::choice_of<Works...>> /*place*/) {
  static const kernel_place candidates{
      {&detail::type_tag<Works>, spelling_of(typeid(Works)), sizeof(Works), alignof(Works)}...};
  return candidates;
}

template <class... Places>
std::vector<kernel_place> places_for(step_list<Places...> /*places*/) {
  return {place_for(std::type_identity<Places>{})...};
}

template <class Step>
built_in_link link_of(const Step& step, const buffer& like) {
  return with_lines<Step, built_in_link>(like, like, 0, [&]<class T>(const line_set<T>& /*all*/) {
    const auto add = [step](recipe& passes, const buffer& input, const buffer& output, int axis) {
      passes.add(lines(std::get<view<T>>(input.values()), std::get<view<T>>(output.values()), axis),
                 step);
    };
    return built_in_link{add, places_for(typename detail::places_for<Step, T>::type{}),
                         &detail::type_tag<T>};
  });
}

template <class Struct, class... Fields>
auto add_struct(nb::module_& native, const char* name) {
  return nb::class_<Struct>(native, name)
      .def(
          "__init__", [](Struct* made, const Fields&... fields) { new (made) Struct{fields...}; },
          (static_cast<void>(sizeof(Fields)), nb::arg().none())...);
}

template <class Step, class... Fields>
auto add_step(nb::module_& native, const char* name) {
  return add_struct<Step, Fields...>(native, name)
      .def("run", run_step<Step>)
      .def("explain", explain_step<Step>)
      .def("link", link_of<Step>);
}

void add_splines(nb::module_& native) {
  nb::enum_<spline_ends>(native, "SplineEnds")
      .value("not_a_knot", spline_ends::not_a_knot)
      .value("periodic", spline_ends::periodic)
      .value("natural", spline_ends::natural)
      .value("clamped", spline_ends::clamped)
      .value("given", spline_ends::given);
  using numbers = std::vector<double>;
  using derivatives = std::vector<end_derivative>;
  add_struct<end_derivative, int, coefficients>(native, "EndDerivative");
  add_struct<spline, numbers, int, spline_ends, derivatives, derivatives, numbers,
             std::optional<double>, int, std::optional<boundary<double>>>(native, "Spline");
  add_step<interpolate, spline, coefficients>(native, "Interpolate");
  add_step<detail::interpolate_transposed, spline, coefficients>(native, "InterpolateTransposed");
}

}  // namespace

void add_built_in_steps(nb::module_& native) {
  using outside = boundary<double>;
  using optional = std::optional<coefficients>;
  add_step<correlate1d, coefficients, outside, index>(native, "Correlate1d");
  add_step<convolve1d, coefficients, outside, index>(native, "Convolve1d");
  add_step<conv1d, coefficients, optional, index, index, index, index, index, outside, activation>(
      native, "Conv1d")
      .def("output_shape", [](const conv1d& self, const std::vector<index>& input) {
        return to_list(self.output_shape(dims(input)));
      });
  add_step<shift, coefficients, interpolation, int, outside, double, std::optional<double>, bool>(
      native, "Shift");
  add_step<spline_filter1d, int, boundary_mode>(native, "SplineFilter1d");
  add_step<solve_tridiagonal, coefficients, coefficients, coefficients, bool, bool>(
      native, "SolveTridiagonal");
  add_step<solve_banded, int, int, coefficients, bool, bool, bool>(native, "SolveBanded");
  add_splines(native);
  add_step<cumsum, bool>(native, "Cumsum");
  add_step<linear_recurrence, coefficients, bool>(native, "LinearRecurrence");
  add_step<sosfilt, coefficients, optional>(native, "Sosfilt")
      .def("filters_floats_in_double",
           [](const sosfilt& self) { return detail::filters_floats_in_double(self.sos); })
      .def("leave_states_in", [](sosfilt& self, const buffer& zf) {
        std::visit(
            [&]<class T>(const view<T>& states) {
              if constexpr (detail::takes<sosfilt, T>()) self.zf = states;
            },
            zf.values());
      });
  add_step<backward_sosfilt, sosfilt>(native, "BackwardSosfilt");
  add_step<detail::resample, coefficients, index, index, index>(native, "Resample");
  add_step<detail::correlate_two_axes, correlate1d, int, correlate1d>(native, "CorrelateTwoAxes");
  native.def("examine_cascade", [](const std::vector<double>& rows) {
    detail::cascade_facts found = detail::examine_cascade(rows);
    return std::tuple(found.rows, found.suits_float, found.float_fade, found.double_fade);
  });
}

}  // namespace bkma::python
