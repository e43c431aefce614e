// With real coefficients, an operator treats the two parts of complex lines as real lines.
#pragma once

#include "coefficients.hpp"
#include "reshape.hpp"

namespace bkma::detail {

/// The real parts of the numbers for k = 0, and the imaginary parts for k = 1.
template <class T>
auto part_of(const view<T>& array, int k) {
  using real = real_of<std::remove_const_t<T>>;
  auto* first =
      reinterpret_cast<std::conditional_t<std::is_const_v<T>, const real, real>*>(array.data());
  dims strides = array.strides();
  for (int axis = 0; axis < strides.rank(); ++axis) strides[axis] *= 2;
  return view(first == nullptr ? nullptr : first + k, array.shape(), strides, array.memory());
}

/// Both parts, along a new axis of extent 2.
template <class T>
auto parts_of(const view<T>& array, int axis) {
  if (array.rank() == max_rank)
    refuse("a complex array has ", max_rank, " axes, but may have one fewer at most; merge two");
  const auto real = part_of(array, 0);
  return view(real.data(), with_axis(real.shape(), axis, 2), with_axis(real.strides(), axis, 1),
              real.memory());
}

template <class Real>
line_set<Real> part_of(const line_set<complex<Real>>& lines, int k) {
  return {part_of(lines.input(), k), part_of(lines.output(), k), lines.axis()};
}

/// The new axis is the first, so that coefficients broadcast as they did.
template <class Real>
line_set<Real> parts_of(const line_set<complex<Real>>& lines) {
  return {parts_of(lines.input(), 0), parts_of(lines.output(), 0), lines.axis() + 1};
}

/// Lines as kernels that work in T take them, and as its caller knows them.
template <class T>
struct known_lines {
  known_lines(const line_set<T>& own) : lines(own), shape(own.input().shape()), axis(own.axis()) {}
  template <class Z>
    requires std::is_same_v<Z, complex<T>>
  known_lines(const line_set<Z>& own)
      : lines(parts_of(own)), shape(own.input().shape()), axis(own.axis()) {}

  /// Drops the parts' axis from per-line results, which must be the same for both parts.
  template <class V>
  view<V> for_caller(const view<V>& results) const {
    return results.rank() > shape.rank() ? entry(results, 0) : results;
  }

  line_set<T> lines;
  dims shape;
  int axis;
};

/// Checks against the caller's shape. The parts have one more axis, so a check against theirs would
/// let coefficients with an axis too many pass.
inline void check_broadcasts(const std::string& name, const coefficients& given,
                             const dims& shape) {
  broadcast(name, view<const double>(nullptr, given.shape()), shape);
}

/// Whether an operator's constant must be kept from the imaginary parts.
inline bool has_constant(const boundary<double>& outside) {
  return outside.mode == boundary_mode::constant && outside.value != 0;
}

/// The imaginary parts take `step` too, unless they have a step of their own.
template <class Real, class Step>
void add_by_parts(recipe& passes, const line_set<complex<Real>>& lines, const Step& step,
                  const std::optional<Step>& imaginary = std::nullopt) {
  if (!imaginary) return passes.add(parts_of(lines), step);
  passes.add(part_of(lines, 0), step);
  passes.add(part_of(lines, 1), *imaginary);
}

}  // namespace bkma::detail
