// Arrays, and the built-in operators' structs from C's arguments.
#include "handles.hpp"

using bkma::c::guarded;
using bkma::c::required;
using bkma::c::with_view;
using bkma::detail::refuse;

namespace {

template <class T>
auto values_of(const bkma::view<T>& array) {
  std::vector<std::conditional_t<bkma::complex_number<T>, T, double>> values;
  for (bkma::index k = 0; k < array.size(); ++k) {
    const T* place = array.data();
    bkma::index rest = k;
    for (int axis = array.rank() - 1; axis >= 0; rest /= array.shape()[axis--])
      place += rest % array.shape()[axis] * array.strides()[axis];
    // The host's complex numbers need only be aligned as their parts are.
    T value;
    std::memcpy(&value, static_cast<const void*>(place), sizeof value);
    values.push_back(static_cast<bkma::accumulator_t<T>>(value));
  }
  return values;
}

bkma::coefficients coefficients_of(const char* name, const bkma_array* given) {
  return with_view(name, given, [&](const auto& array) -> bkma::coefficients {
    if (given->memory == BKMA_ON_DEVICE) return array;
    return {values_of(array), array.shape()};
  });
}

std::optional<bkma::coefficients> coefficients_if_any(const char* name, const bkma_array* given) {
  return given ? std::optional(coefficients_of(name, given)) : std::nullopt;
}

std::vector<double> vector_of(const char* name, const bkma_array& given) {
  if (given.rank != 1 || given.memory != BKMA_COPIED)
    refuse(name, " must have one axis, and be BKMA_COPIED from the host");
  return *coefficients_of(name, &given).on_host();
}

/// C's enumerators have the order of C++'s.
template <class Enum>
Enum checked(const char* name, int value, Enum last) {
  if (value < 0 || value > static_cast<int>(last))
    refuse(name, " is ", value, ", but must be 0 to ", static_cast<int>(last));
  return static_cast<Enum>(value);
}

bkma::boundary<double> boundary_of(int mode, double value) {
  bkma::boundary<double> outside = checked("boundary", mode, bkma::mirror);
  outside.value = value;
  return outside;
}

void check_flags(int flags, int known) {
  if ((flags & ~known) != 0) refuse("flags is ", flags, ", which has one that this solve lacks");
}

bkma::spline spline_of(const bkma_spline& given) {
  bkma::spline made{vector_of("grid", given.grid), given.degree,
                    checked("ends", given.ends, bkma::spline_ends::given)};
  for (int k = 0; k < 4; ++k) {
    if (given.orders[k] == 0) continue;
    (k < 2 ? made.first : made.last)
        .push_back({given.orders[k], coefficients_of("a derivative", &given.derivatives[k])});
  }
  if (given.knots.data != nullptr) made.knots = vector_of("knots", given.knots);
  if (given.period != 0) made.period = given.period;
  made.derivative = given.derivative;
  if (checked("beyond", given.beyond, BKMA_FILL) != BKMA_EXTRAPOLATE)
    made.outside =
        boundary_of(given.beyond == BKMA_HOLD ? BKMA_NEAREST : BKMA_CONSTANT, given.fill);
  return made;
}

template <class Make>
bkma_status add(bkma_steps* steps, const Make& make) {
  return guarded([&] { required("steps", steps).list.emplace_back(make()); });
}

}  // namespace

bkma_array bkma_dense(const void* data, int type, int memory, int rank, const int64_t* shape) {
  // A rank that is out of range is refused where the array is used.
  bkma_array array{const_cast<void*>(data), type, memory, rank > 0 && !shape ? -1 : rank, {}, {}};
  std::uint64_t stride = 1;
  for (int axis = array.rank - 1; axis >= 0 && rank <= BKMA_MAX_RANK; --axis) {
    array.shape[axis] = shape[axis];
    array.strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape[axis]);
  }
  return array;
}

bkma_status bkma_steps_create(bkma_steps** made) {
  return guarded([&] {
    required("made", made) = nullptr;
    *made = new bkma_steps;
  });
}

void bkma_steps_destroy(bkma_steps* steps) { delete steps; }

bkma_status bkma_add_correlate1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                 double value, int64_t origin) {
  return add(steps, [&] {
    return bkma::correlate1d{coefficients_of("weights", weights), boundary_of(boundary, value),
                             origin};
  });
}

bkma_status bkma_add_convolve1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                double value, int64_t origin) {
  return add(steps, [&] {
    return bkma::convolve1d{coefficients_of("weights", weights), boundary_of(boundary, value),
                            origin};
  });
}

bkma_status bkma_add_conv1d(bkma_steps* steps, const bkma_array* weight, const bkma_array* bias,
                            int64_t stride, int64_t pad_before, int64_t pad_after, int64_t dilation,
                            int64_t groups, int boundary, int activation) {
  return add(steps, [&] {
    return bkma::conv1d{coefficients_of("weight", weight),
                        coefficients_if_any("bias", bias),
                        stride,
                        pad_before,
                        pad_after,
                        dilation,
                        groups,
                        boundary_of(boundary, 0),
                        checked("activation", activation, bkma::activation::silu)};
  });
}

bkma_status bkma_add_shift(bkma_steps* steps, const bkma_array* by, int method, int degree,
                           int boundary, double value, double max_shift) {
  return add(steps, [&] {
    return bkma::shift{coefficients_of("by", by),
                       checked("method", method, bkma::interpolation::lagrange), degree,
                       boundary_of(boundary, value), max_shift};
  });
}

bkma_status bkma_add_spline_filter1d(bkma_steps* steps, int order, int boundary) {
  return add(steps, [&] { return bkma::spline_filter1d{order, boundary_of(boundary, 0).mode}; });
}

bkma_status bkma_add_interpolate(bkma_steps* steps, const bkma_spline* spline,
                                 const bkma_array* at) {
  return add(steps, [&] {
    return bkma::interpolate{spline_of(required("spline", spline)), coefficients_of("at", at)};
  });
}

bkma_status bkma_add_solve_tridiagonal(bkma_steps* steps, const bkma_array* lower,
                                       const bkma_array* diag, const bkma_array* upper, int flags) {
  return add(steps, [&] {
    check_flags(flags, BKMA_RING | BKMA_UNCHECKED);
    return bkma::solve_tridiagonal{coefficients_of("lower", lower), coefficients_of("diag", diag),
                                   coefficients_of("upper", upper), (flags & BKMA_RING) != 0,
                                   (flags & BKMA_UNCHECKED) == 0};
  });
}

bkma_status bkma_add_solve_banded(bkma_steps* steps, int lower, int upper, const bkma_array* ab,
                                  int flags) {
  return add(steps, [&] {
    check_flags(flags, BKMA_RING | BKMA_UNCHECKED | BKMA_TRANSPOSED);
    return bkma::solve_banded{lower,
                              upper,
                              coefficients_of("ab", ab),
                              (flags & BKMA_RING) != 0,
                              (flags & BKMA_UNCHECKED) == 0,
                              (flags & BKMA_TRANSPOSED) != 0};
  });
}

bkma_status bkma_add_cumsum(bkma_steps* steps, int reverse) {
  return add(steps, [&] { return bkma::cumsum{reverse != 0}; });
}

bkma_status bkma_add_linear_recurrence(bkma_steps* steps, const bkma_array* a, int reverse) {
  return add(steps, [&] { return bkma::linear_recurrence{coefficients_of("a", a), reverse != 0}; });
}

bkma_status bkma_add_sosfilt(bkma_steps* steps, const bkma_array* sos, const bkma_array* zi,
                             const bkma_array* zf) {
  return add(steps, [&] {
    bkma::sosfilt step{coefficients_of("sos", sos), coefficients_if_any("zi", zi)};
    if (zf == nullptr) return step;
    if (zf->memory != BKMA_ON_DEVICE || zf->type == BKMA_FLOAT16 || zf->type == BKMA_BFLOAT16)
      refuse("zf must be BKMA_ON_DEVICE, with numbers of 64 or 32 bits");
    with_view("zf", zf, [&]<class T>(const bkma::view<T>& states) {
      if constexpr (bkma::detail::takes<bkma::sosfilt, T>()) step.zf = states;
    });
    return step;
  });
}
