#include "compile_lagrange.hpp"

namespace bkma::detail {

template <class T>
compiled_step<T> lagrange_shift(const array_argument<const T, role::point_value>& shifts,
                                const boundary<T>& outside, const lagrange_options& options) {
  return compile_lagrange<lagrange_per_point>(shifts, outside, options);
}

template compiled_step<float> lagrange_shift(const array_argument<const float, role::point_value>&,
                                             const boundary<float>&, const lagrange_options&);
template compiled_step<double> lagrange_shift(
    const array_argument<const double, role::point_value>&, const boundary<double>&,
    const lagrange_options&);

}  // namespace bkma::detail
