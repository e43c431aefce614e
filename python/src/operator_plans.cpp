#include "operator_plans.hpp"

#include "interpreter.hpp"
#include "running.hpp"

#include <algorithm>

namespace bkma::python {
namespace {

namespace nb = nanobind;

index operators_made = 0;

/// Marks a plan as running, which makes any other call with its key plan for itself.
class reservation {
 public:
  explicit reservation(kept_plan& kept) : kept_(kept) { kept_.running = true; }
  reservation(const reservation&) = delete;
  reservation& operator=(const reservation&) = delete;
  ~reservation() { kept_.running = false; }

 private:
  kept_plan& kept_;
};

std::string layout_of(const array_facts& array) {
  std::string layout;
  append_layout(layout, array);
  return layout;
}

/// The addresses that a plan may refer to, with null for an array that it has a copy of.
std::vector<const void*> addresses_in(const fingerprint& call) {
  std::vector<const void*> addresses;
  addresses.reserve(call.arrays.size() + 2);
  for (const array_argument& array : call.arrays)
    addresses.push_back(array.copied ? nullptr : array.facts.data);
  return addresses;
}

/// Finds each of the plan's arguments among the addresses. Arrays that have one address have one in
/// every call with the same key, so either serves.
std::optional<std::vector<std::size_t>> find_sources(const plan& work,
                                                     const std::vector<const void*>& addresses) {
  std::vector<std::size_t> sources;
  for (const auto& argument : detail::arguments_of(work)) {
    const auto found = std::ranges::find(addresses, argument.data);
    // The plan refers to a temporary array, such as integers that were converted.
    if (argument.data == nullptr || found == addresses.end()) return std::nullopt;
    sources.push_back(static_cast<std::size_t>(found - addresses.begin()));
  }
  for (const void* address : addresses) {
    const auto is_it = [&](std::size_t source) { return addresses[source] == address; };
    // The plan would not see this array's values, and neither does the key.
    if (address != nullptr && std::ranges::none_of(sources, is_it)) return std::nullopt;
  }
  return sources;
}

/// A kernel that was launched earlier has its own copy of the bytes, so it does not see this.
void set_numbers(const kept_plan& kept, nb::handle numbers) {
  const auto packed = nb::borrow<nb::bytes>(call_python(kept.pack, numbers));
  const auto* next = static_cast<const std::byte*>(packed.data());
  for (const std::span<std::byte> place : kept.numbers) {
    std::ranges::copy_n(next, std::ssize(place), place.begin());
    next += place.size();
  }
}

}  // namespace

operator_plans::operator_plans(std::vector<nb::str> names, std::vector<role> roles,
                               nb::object kind_of, nb::tuple number_types,
                               nb::object raise_explained)
    : parameters_{++operators_made, std::move(names), std::move(roles), std::move(kind_of),
                  std::move(number_types)},
      raise_explained_(std::move(raise_explained)) {}

nb::object operator_plans::run(const nb::tuple& args, const nb::dict& kwargs, nb::handle numbers) {
  note_caller();
  const std::optional<fingerprint> call = fingerprint_of(parameters_, args, kwargs);
  if (!call) return nb::none();
  const std::shared_ptr<kept_plan> kept = find_plan(call->key);
  if (!kept || kept->running) return nb::none();
  const reservation reserved(*kept);
  if (!kept->pack.is_none()) set_numbers(*kept, numbers);

  const array_argument& input = call->arrays[call->input];
  std::vector<const void*> candidates = addresses_in(*call);
  nb::list results;
  for (const auto& [allocate, layout] : kept->results) {
    if (allocate.is_none()) {
      results.append(call->arrays[call->output.value_or(0)].object);
      continue;
    }
    const nb::object made = call_python(allocate, input.object);
    results.append(made);
    const std::optional<array_facts> facts = input.kind->read(made);
    if (!facts || layout_of(*facts) != layout) return nb::none();
    candidates.push_back(facts->data);
  }

  std::vector<const void*> addresses;
  addresses.reserve(kept->sources.size());
  for (const std::size_t source : kept->sources) addresses.push_back(candidates[source]);
  ++hits_;
  run_plan(kept->work, *call, addresses);
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

void operator_plans::run_plan(const plan& work, const fingerprint& call,
                              std::span<const void* const> addresses) const {
  progress reached = progress::untouched;
  try {
    const without_gil released;
    const signal_watch signals(work.queue());
    report_earlier_calls(work.queue());
    reached = progress::partly_written;
    detail::run_at(work, addresses);
    reached = progress::written;
  } catch (const signal_watch::interrupted&) {  // NOLINT(bugprone-empty-catch): it is set already.
  } catch (const error& failure) {
    // Addresses are refused before any write.
    if (failure.kind() == error_kind::invalid_argument) reached = progress::untouched;
    set_python_error(failure);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  // A signal that is left pending would stop `mark_written` before it had done its work.
  std::optional<nb::python_error> raised;
  if (reached != progress::written || PyErr_CheckSignals() != 0) raised.emplace();
  if (call.output && reached != progress::untouched) {
    const array_argument& out = call.arrays[*call.output];
    out.kind->mark_written(out.object);
  }
  if (!raised) return;
  const nb::object state = nb::cast(reached);
  PyObject* const told[] = {raised->value().ptr(), call.output ? Py_True : Py_False, state.ptr()};
  call_python(raise_explained_, told);
}

nb::object operator_plans::key(const nb::tuple& args, const nb::dict& kwargs) const {
  const std::optional<fingerprint> call = fingerprint_of(parameters_, args, kwargs);
  if (!call) return nb::none();
  return nb::bytes(call->key.data(), call->key.size());
}

void operator_plans::keep(const nb::bytes& key_before, const nb::tuple& args,
                          const nb::dict& kwargs, const plan_with_numbers& planned,
                          const nb::tuple& results, const nb::list& allocators,
                          nb::object pack) const {
  std::optional<fingerprint> call = fingerprint_of(parameters_, args, kwargs);
  // If an argument changed during the call, nobody can tell which value the plan was made for.
  if (!call || call->key != std::string_view(key_before.c_str(), key_before.size())) return;

  const array_argument& input = call->arrays[call->input];
  kept_plan kept{planned, input.facts.device, std::move(pack)};
  std::vector<const void*> addresses = addresses_in(*call);
  for (std::size_t k = 0; k < results.size(); ++k) {
    kept_plan::result& result = kept.results.emplace_back();
    result.allocate = allocators[k];
    if (result.allocate.is_none()) continue;
    const std::optional<array_facts> facts = input.kind->read(results[k]);
    if (!facts) return;
    result.layout = layout_of(*facts);
    addresses.push_back(facts->data);
  }
  std::optional<std::vector<std::size_t>> sources = find_sources(planned.work, addresses);
  if (!sources) return;
  kept.sources = std::move(*sources);
  keep_plan(std::move(call->key), std::move(kept));
}

}  // namespace bkma::python
