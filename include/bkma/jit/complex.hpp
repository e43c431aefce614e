// NumPy's functions of complex numbers, for operators that are compiled at run time.
#pragma once

#include <bkma/core/complex.hpp>
#include <bkma/jit/ufuncs.hpp>

namespace bkma::detail::jit {

/// Where the compiler sees a choice between two structs, it branches, and does not vectorise.
template <class T>
BKMA_FN complex<T> where(bool first, complex<T> a, complex<T> b) {
  return {first ? a.real : b.real, first ? a.imag : b.imag};
}

template <class T>
BKMA_FN T absolute(complex<T> z) {
  return std::hypot(z.real, z.imag);
}

template <class T>
BKMA_FN complex<T> conjugate(complex<T> z) {
  return {z.real, -z.imag};
}

template <class T>
BKMA_FN complex<T> sign(complex<T> z) {
  const T size = z == T{0} ? T{1} : absolute(z);
  return {z.real / size, z.imag / size};
}

template <class T>
BKMA_FN complex<T> times_i(complex<T> z) {
  return {-z.imag, z.real};
}

template <class T>
BKMA_FN complex<T> over_i(complex<T> z) {
  return {z.imag, -z.real};
}

template <class T>
BKMA_FN complex<T> exp(complex<T> z) {
  const T size = std::exp(z.real);
  return {size * std::cos(z.imag), z.imag == 0 ? z.imag : size * std::sin(z.imag)};
}

template <class T>
BKMA_FN complex<T> log(complex<T> z) {
  return {std::log(absolute(z)), std::atan2(z.imag, z.real)};
}

template <class T>
BKMA_FN complex<T> sqrt(complex<T> z) {
  // The larger part comes from a sum of two positive terms, which loses no digits.
  const T larger = std::sqrt(absolute(z) / 2 + std::fabs(z.real) / 2);
  const T smaller = larger == 0 ? T{0} : std::fabs(z.imag) / (2 * larger);
  return {z.real < 0 ? smaller : larger, std::copysign(z.real < 0 ? larger : smaller, z.imag)};
}

template <class T>
BKMA_FN complex<T> power(complex<T> base, complex<T> exponent) {
  if (exponent == T{0}) return T{1};
  if (base == T{0} && exponent.real > 0) return T{0};
  return exp(exponent * log(base));
}

template <class T>
BKMA_FN complex<T> sinh(complex<T> z) {
  return {std::sinh(z.real) * std::cos(z.imag), std::cosh(z.real) * std::sin(z.imag)};
}

template <class T>
BKMA_FN complex<T> cosh(complex<T> z) {
  return {std::cosh(z.real) * std::cos(z.imag), std::sinh(z.real) * std::sin(z.imag)};
}

/// By the addition formula, whose terms cannot overflow as sinh and cosh do.
template <class T>
BKMA_FN complex<T> tanh(complex<T> z) {
  const T of_real = std::tanh(z.real);
  const T of_imag = std::tan(z.imag);
  return complex<T>(of_real, of_imag) / complex<T>(1, of_real * of_imag);
}

template <class T>
BKMA_FN complex<T> sin(complex<T> z) {
  return over_i(sinh(times_i(z)));
}

template <class T>
BKMA_FN complex<T> cos(complex<T> z) {
  return cosh(times_i(z));
}

template <class T>
BKMA_FN complex<T> tan(complex<T> z) {
  return over_i(tanh(times_i(z)));
}

}  // namespace bkma::detail::jit
