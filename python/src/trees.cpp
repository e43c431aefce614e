// States and results may be tuples, also named or nested ones. Every traced call takes a few such
// trees apart and puts them together, which in Python would be a third of its time.
#include "bindings.hpp"

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// A deeper tree could exhaust the stack.
constexpr int deepest = 32;

bool is_tuple(nb::handle tree, int depth) {
  if (depth > deepest) throw nb::value_error("tuples are nested more than 32 deep");
  return nb::isinstance<nb::tuple>(tree);
}

void add_leaves(nb::list& leaves, nb::handle tree, int depth) {
  if (!is_tuple(tree, depth)) return leaves.append(tree);
  for (const nb::handle part : nb::borrow<nb::tuple>(tree)) add_leaves(leaves, part, depth + 1);
}

nb::object refill(nb::handle tree, nb::handle values, Py_ssize_t& next, int depth) {
  if (!is_tuple(tree, depth)) return values[next++];
  nb::list parts;
  for (const nb::handle part : nb::borrow<nb::tuple>(tree))
    parts.append(refill(part, values, next, depth + 1));
  const bool is_named = !PyTuple_CheckExact(tree.ptr()) && nb::hasattr(tree, "_make");
  return is_named ? tree.attr("_make")(parts) : nb::tuple(parts);
}

bool have_one_form(nb::handle one, nb::handle other, int depth) {
  if (!is_tuple(one, depth) || !is_tuple(other, depth))
    return is_tuple(one, depth) == is_tuple(other, depth);
  const auto first = nb::borrow<nb::tuple>(one);
  const auto second = nb::borrow<nb::tuple>(other);
  bool same = first.size() == second.size();
  for (std::size_t k = 0; same && k < first.size(); ++k)
    same = have_one_form(first[k], second[k], depth + 1);
  return same;
}

}  // namespace

nb::list leaves_of(nb::handle tree) {
  nb::list leaves;
  add_leaves(leaves, tree, 0);
  return leaves;
}

nb::object refilled(nb::handle tree, nb::handle values, Py_ssize_t first) {
  return refill(tree, values, first, 0);
}

void add_trees(nb::module_& native) {
  native.def("leaves", leaves_of, nb::arg().none());
  native.def("refilled", refilled, nb::arg().none(), nb::arg(), nb::arg() = 0);
  native.def(
      "have_one_form",
      [](nb::handle one, nb::handle other) { return have_one_form(one, other, 0); },
      nb::arg().none(), nb::arg().none());
}

}  // namespace bkma::python
