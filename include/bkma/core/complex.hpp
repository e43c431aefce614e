// Complex numbers for kernels. Device code cannot call std::complex, and NVRTC does not have it.
#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma {
namespace detail {

/// Aligned as a whole, so that a GPU loads it in one access.
template <class T>
struct alignas(2 * sizeof(T)) complex {
  complex() = default;
  BKMA_FN constexpr complex(T real_part, T imaginary_part = 0)
      : real(real_part), imag(imaginary_part) {}

  template <class Other>
  BKMA_FN constexpr explicit complex(const complex<Other>& z)
      : real(static_cast<T>(z.real)), imag(static_cast<T>(z.imag)) {}

  BKMA_FN friend complex operator-(complex z) { return {-z.real, -z.imag}; }
  BKMA_FN friend complex operator+(complex a, complex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  BKMA_FN friend complex operator-(complex a, complex b) {
    return {a.real - b.real, a.imag - b.imag};
  }
  BKMA_FN friend complex operator*(complex a, complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  BKMA_FN friend complex operator*(T a, complex b) { return {a * b.real, a * b.imag}; }
  BKMA_FN friend complex operator*(complex a, T b) { return b * a; }

  /// Smith's method, which squares no part and so does not overflow before the quotient does.
  BKMA_FN friend complex operator/(complex a, complex b) {
    if (std::fabs(b.real) < std::fabs(b.imag)) {
      a = {a.imag, -a.real};
      b = {b.imag, -b.real};
    }
    const T ratio = b.imag == 0 ? T{0} : b.imag / b.real;
    const T size = b.real + b.imag * ratio;
    return {(a.real + a.imag * ratio) / size, (a.imag - a.real * ratio) / size};
  }

  BKMA_FN complex& operator+=(complex other) { return *this = *this + other; }
  BKMA_FN complex& operator-=(complex other) { return *this = *this - other; }
  BKMA_FN complex& operator*=(complex other) { return *this = *this * other; }
  BKMA_FN complex& operator/=(complex other) { return *this = *this / other; }

  BKMA_FN friend bool operator==(complex a, complex b) {
    return a.real == b.real && a.imag == b.imag;
  }
  BKMA_FN friend bool operator!=(complex a, complex b) { return !(a == b); }

  T real;
  T imag;
};

template <class T>
inline constexpr bool is_complex = false;

template <class T>
inline constexpr bool is_complex<complex<T>> = true;

template <class T>
struct real_part : std::type_identity<T> {};

template <class T>
struct real_part<complex<T>> : std::type_identity<T> {};

/// The type of a complex number's parts. A real number's is its own.
template <class T>
using real_of = typename real_part<T>::type;

/// The absolute value, or for a complex number at most sqrt(2) times that, with no root to take.
template <class T>
BKMA_FN real_of<T> magnitude(const T& x) {
  if constexpr (is_complex<T>) {
    return std::fabs(x.real) + std::fabs(x.imag);
  } else {
    return std::fabs(x);
  }
}

}  // namespace detail

/// A type that the built-in operators take as a complex number: `std::complex` or `Kokkos::complex`
/// of `float` or `double`, or any type that is laid out as those are.
template <class T>
concept complex_number = detail::is_complex<T> || requires(const T& z) {
  z.imag();
  requires std::is_same_v<typename T::value_type, float> ||
               std::is_same_v<typename T::value_type, double>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
};

namespace detail {

/// What kernels take a complex number of any library to be.
template <complex_number T>
using kernel_complex = complex<std::conditional_t<sizeof(T) == 2 * sizeof(float), float, double>>;

}  // namespace detail
}  // namespace bkma
