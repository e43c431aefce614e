// Brings coefficients to the device, in the type that an operator computes in.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/ops/built_in.hpp>

namespace bkma::detail {

/// The caller's own array if its elements are V, and else a table of them.
template <class V>
view<const V> read(recipe& passes, const std::string& name, const coefficients& given);

enum class moment : std::uint8_t { before_trips, in_turn };

/// A pass that converts `from`, which has the shape of `to`.
template <class V>
void add_conversion(recipe& passes, moment when, const coefficients::any_view& from,
                    const view<V>& to);

template <class T>
boundary<T> boundary_for(const boundary<double>& outside) {
  if (outside.mode != boundary_mode::constant) return outside.mode;
  return constant(static_cast<accumulator_t<T>>(outside.value));
}

}  // namespace bkma::detail

/// Each operator's file has an `add_passes`, and compiles it for the operator's element types.
#define BKMA_COMPILE(Step, T) template void add_passes(recipe&, const line_set<T>&, const Step&)
