// Brings coefficients to the device, in the type that an operator computes in.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/ops/built_in.hpp>

namespace bkma::detail {

/// Real, or a complex number with such parts if T is complex.
template <class T, class Real>
using with_parts = std::conditional_t<is_complex<T>, complex<Real>, Real>;

/// The caller's own array if its elements are V, and else a table of them.
template <class V>
view<const V> read(recipe& passes, const std::string& name, const coefficients& given);

/// Empty unless the numbers are on the host. They are then in row-major order.
template <class V>
std::optional<std::vector<V>> host_values(const coefficients& given) {
  if constexpr (is_complex<V>) {
    if (given.is_complex()) {
      const std::vector<complex<double>>& all = given.detail_complex().on_host;
      return all.empty() ? std::nullopt : std::optional(std::vector<V>(all.begin(), all.end()));
    }
  }
  const std::vector<double>* host = given.on_host();
  if (host == nullptr) return std::nullopt;
  std::vector<V> all;
  all.reserve(host->size());
  for (const double value : *host) all.push_back(static_cast<real_of<V>>(value));
  return all;
}

enum class moment : std::uint8_t { before_trips, in_turn };

/// A pass that converts `from`, which has the shape of `to`.
template <class V>
void add_conversion(recipe& passes, moment when, const coefficients::any_view& from,
                    const view<V>& to);

template <class T>
boundary<T> boundary_for(const boundary<double>& outside) {
  if (outside.mode != boundary_mode::constant) return outside.mode;
  return constant(static_cast<real_of<accumulator_t<T>>>(outside.value));
}

/// The shape that coefficients with a value for each point broadcast to. On lines that are split
/// over ranks, they may have only this rank's points.
template <class T>
dims point_shape(const recipe& passes, const line_set<T>& lines, const coefficients& given) {
  dims shape = lines.input().shape();
  const int own_axis = given.shape().rank() - shape.rank() + lines.axis();
  if (own_axis >= 0 && passes.own_points(lines.axis()) == given.shape()[own_axis])
    shape[lines.axis()] = given.shape()[own_axis];
  return shape;
}

}  // namespace bkma::detail

/// Each operator's file has an `add_passes`, and compiles it for the operator's element types.
#define BKMA_COMPILE(Step, T) template void add_passes(recipe&, const line_set<T>&, const Step&)

#define BKMA_COMPILE_COMPLEX(Step)     \
  BKMA_COMPILE(Step, complex<double>); \
  BKMA_COMPILE(Step, complex<float>)
