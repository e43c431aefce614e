// What the package builds a call of the user's own steps from.
#include "bindings.hpp"
#include "chain.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace bkma::python {
namespace {

namespace nb = nanobind;

std::string to_bytes(const nb::bytes& given) { return {given.c_str(), given.size()}; }

/// The plan as `plan_and_run` returns it, or else a list of the kernels to compile first.
nb::object run_chain(const chain& steps, const buffer& input, buffer& output, int axis,
                     std::uintptr_t stream, const std::vector<std::uintptr_t>& foreign) {
  const auto make = [&](const queue& on) { return steps.plan_on(on, input, output, axis); };
  try {
    return nb::cast(
        plan_and_run(std::cref(make), {output.device(), stream, foreign}, output.reached));
  } catch (const missing_kernels& missing) {
    return nb::cast(missing.types);
  }
}

void add_compiled_code(nb::module_& native) {
  native.attr("most_operands") = detail::jit::most_operands;
  native.def("architecture_of", architecture_of);
  nb::class_<card_kernel>(native, "Kernel")
      .def("__init__",
           [](card_kernel* made, const nb::bytes& cubin, const std::string& symbol, int card) {
             // The driver may read the code later, when it first loads it on another card.
             cubin.inc_ref();
             new (made) card_kernel(load_card_kernel({cubin.c_str(), cubin.size()}, symbol, card));
           });
  nb::class_<compiled_step>(native, "CompiledStep")
      .def("__init__",
           [](compiled_step* made, const std::string& spelling, const nb::bytes& image) {
             new (made) compiled_step(spelling,
                                      {static_cast<const std::byte*>(image.data()), image.size()});
           })
      .def_static("load", compiled_step::load);
}

void add_own_steps(nb::module_& native) {
  using detail::role;
  nb::enum_<role>(native, "OperandRole")
      .value("line_value", role::line_value)
      .value("whole_line", role::whole_line)
      .value("line_output", role::line_output)
      .value("point_value", role::point_value)
      .value("point_output", role::point_output)
      .value("point_update", role::point_update)
      .value("scratch", role::scratch);
  nb::class_<untyped_boundary>(native, "Outside")
      .def("__init__", [](untyped_boundary* made, boundary_mode mode, const nb::bytes& value) {
        new (made) untyped_boundary{mode, to_bytes(value)};
      });
  nb::class_<own_operand>(native, "Operand")
      .def(
          "__init__",
          [](own_operand* made, role kind, int slot, const buffer& array, bool is_copied,
             const std::optional<untyped_boundary>& outside) {
            new (made) own_operand{kind, slot, array, is_copied, outside};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_static("scratch", [](int slot, index count, index element_bytes) {
        return own_operand{role::scratch, slot, {}, false, {}, count, element_bytes};
      });
  nb::class_<own_step>(native, "OwnStep")
      .def(
          "__init__",
          [](own_step* made, const compiled_step& compiled, const nb::bytes& numbers,
             const std::optional<untyped_boundary>& outside, std::vector<own_operand> operands,
             const std::optional<std::pair<index, index>>& window, std::optional<index> fades) {
            new (made)
                own_step{compiled, to_bytes(numbers), outside, std::move(operands), window, fades};
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace

void add_chains(nb::module_& native) {
  add_compiled_code(native);
  add_own_steps(native);
  const nb::class_<built_in_link> opaque(native, "BuiltInLink");
  nb::class_<chain>(native, "Chain")
      .def("__init__",
           [](chain* made, const std::string& working, const std::string& input,
              const std::string& output, index working_bytes, const nb::list& links) {
             new (made) chain{{working, input, output, working_bytes}};
             for (const nb::handle link : links) {
               if (nb::isinstance<own_step>(link)) {
                 made->links.emplace_back(nb::cast<const own_step&>(link));
               } else {
                 made->links.emplace_back(nb::cast<const built_in_link&>(link));
               }
             }
           })
      .def_rw("kernels", &chain::kernels)
      .def_rw("between", &chain::between)
      .def("passes",
           [](const chain& steps, const buffer& input, const buffer& output, int axis) {
             return steps.preview_on(queue_on(output.device(), default_stream), input, output, axis)
                 .passes;
           })
      .def("run", run_chain)
      .def("explain", [](const chain& steps, const buffer& input, const buffer& output, int axis) {
        return to_string(
            steps.preview_on(queue_on(output.device(), default_stream), input, output, axis));
      });
}

}  // namespace bkma::python
