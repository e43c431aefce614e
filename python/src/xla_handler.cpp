// What XLA calls for one of our operations in a compiled JAX function. It passes the addresses of
// XLA's arrays to the package, which puts the work on XLA's stream.
#include "bindings.hpp"
#include "interpreter.hpp"
#include "xla_frame.hpp"

#include <string>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// Never released: XLA keeps its handlers as long as the process.
PyObject* run_operation = nullptr;

nb::list described(const xla::array_list& given) {
  nb::list arrays;
  for (const xla::array* array : std::span(given.arrays, static_cast<std::size_t>(given.count))) {
    nb::list shape;
    for (std::int64_t axis = 0; axis < array->rank; ++axis) shape.append(array->extents[axis]);
    arrays.append(nb::make_tuple(reinterpret_cast<std::uintptr_t>(array->data), array->element,
                                 nb::tuple(shape)));
  }
  return arrays;
}

void* error_for(const xla::call_frame& frame, const std::string& message) {
  xla::new_error made{{sizeof made}, message.c_str(), xla::new_error::unknown};
  return frame.api->make_error(&made);
}

template <bool OnCard>
void* handle(xla::call_frame* frame) noexcept {
  if (xla::extension* asked = frame->head.extensions;
      asked != nullptr && asked->kind == xla::extension::metadata) {
    auto& answer = *reinterpret_cast<xla::metadata_query*>(asked)->given;
    answer.written_for = {{sizeof(xla::version)}, xla::major_version, xla::minor_version};
    answer.traits = 0;
    return nullptr;
  }
  xla::question<void*> stream{{sizeof stream}, frame->context, nullptr};
  xla::question<std::int32_t> card{{sizeof card}, frame->context, -1};
  if (OnCard) {
    if (void* failure = frame->api->find_stream(&stream)) return failure;
    if (void* failure = frame->api->find_device(&card)) return failure;
  }
  if (Py_IsInitialized() == 0) return error_for(*frame, "bkma cannot run, as Python has ended");
  const nb::gil_scoped_acquire held;
  try {
    const xla::text& operation = *frame->attributes.values[0];
    const nb::tuple arguments =
        nb::make_tuple(nb::str(operation.characters, operation.length), card.answer,
                       reinterpret_cast<std::uintptr_t>(stream.answer), described(frame->arguments),
                       described(frame->results));
    call_python(run_operation, arguments);
    return nullptr;
  } catch (const nb::python_error& raised) {
    return error_for(
        *frame, nb::str("{}: {}").format(raised.type().attr("__name__"), raised.value()).c_str());
  } catch (const std::exception& raised) {
    return error_for(*frame, raised.what());
  }
}

}  // namespace

void add_xla_handlers(nb::module_& native) {
  native.def("xla_handlers", [](const nb::callable& run) {
    run_operation = run.inc_ref().ptr();
    return nb::make_tuple(nb::capsule(reinterpret_cast<void*>(handle<false>)),
                          nb::capsule(reinterpret_cast<void*>(handle<true>)));
  });
}

}  // namespace bkma::python
