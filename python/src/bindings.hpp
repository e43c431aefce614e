// The parts of bkma._native that have files of their own.
#pragma once

#include <bkma/core/dims.hpp>

#include <nanobind/nanobind.h>

#include <vector>

namespace bkma::python {

void add_built_in_steps(nanobind::module_& native);
void add_chains(nanobind::module_& native);
void add_tracing(nanobind::module_& native);
void add_trees(nanobind::module_& native);
void add_xla_handlers(nanobind::module_& native);

/// A tree is a tuple of trees, or else a leaf.
nanobind::list leaves_of(nanobind::handle tree);

/// The same tuples, with the values from `first` on for their leaves.
nanobind::object refilled(nanobind::handle tree, nanobind::handle values, Py_ssize_t first);

inline std::vector<index> to_list(const dims& values) { return {values.begin(), values.end()}; }

}  // namespace bkma::python
