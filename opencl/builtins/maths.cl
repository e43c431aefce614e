// libdevice's functions are tuned for these cards, and are within OpenCL's error bounds.
#include "overloads.h"

#define LIBDEVICE_UNARY(name)           \
  float __nv_##name##f(float x);        \
  double __nv_##name(double x);         \
  UNARY(float, name, __nv_##name##f(x)) \
  UNARY(double, name, __nv_##name(x))

#define LIBDEVICE_BINARY(name)              \
  float __nv_##name##f(float x, float y);   \
  double __nv_##name(double x, double y);   \
  BINARY(float, name, __nv_##name##f(x, y)) \
  BINARY(double, name, __nv_##name(x, y))

LIBDEVICE_UNARY(acos)
LIBDEVICE_UNARY(acosh)
LIBDEVICE_UNARY(asin)
LIBDEVICE_UNARY(asinh)
LIBDEVICE_UNARY(atan)
LIBDEVICE_UNARY(atanh)
LIBDEVICE_UNARY(cbrt)
LIBDEVICE_UNARY(cos)
LIBDEVICE_UNARY(cosh)
LIBDEVICE_UNARY(cospi)
LIBDEVICE_UNARY(erf)
LIBDEVICE_UNARY(erfc)
LIBDEVICE_UNARY(exp)
LIBDEVICE_UNARY(exp10)
LIBDEVICE_UNARY(exp2)
LIBDEVICE_UNARY(expm1)
LIBDEVICE_UNARY(lgamma)
LIBDEVICE_UNARY(log)
LIBDEVICE_UNARY(log10)
LIBDEVICE_UNARY(log1p)
LIBDEVICE_UNARY(log2)
LIBDEVICE_UNARY(logb)
LIBDEVICE_UNARY(round)
LIBDEVICE_UNARY(rsqrt)
LIBDEVICE_UNARY(sin)
LIBDEVICE_UNARY(sinh)
LIBDEVICE_UNARY(sinpi)
LIBDEVICE_UNARY(tan)
LIBDEVICE_UNARY(tanh)
LIBDEVICE_UNARY(tgamma)
LIBDEVICE_BINARY(atan2)
LIBDEVICE_BINARY(fmod)
LIBDEVICE_BINARY(hypot)
LIBDEVICE_BINARY(pow)
LIBDEVICE_BINARY(remainder)

UNARY(float, sqrt, __builtin_sqrtf(x))
UNARY(double, sqrt, __builtin_sqrt(x))

#define SMOOTHSTEP_OF_WIDTH(n, ...)                                   \
  BUILTIN double##n smoothstep(double from, double to, double##n x) { \
    return smoothstep((double##n)from, (double##n)to, x);             \
  }

FOR_WIDTHS(SMOOTHSTEP_OF_WIDTH)

// A function with a second result, of type `Second`, which it stores.
#define TWO_RESULTS_OF_WIDTH(n, low, low_n, high, high_n, T, name, Second, space) \
  BUILTIN T##n name(T##n x, space Second##n* second) {                            \
    Second##low_n lower;                                                          \
    Second##high_n upper;                                                         \
    const T##n first = (T##n)(name(x low, &lower), name(x high, &upper));         \
    *second = (Second##n)(lower, upper);                                          \
    return first;                                                                 \
  }

#define TWO_RESULTS_IN(space, T, name, Second, statement) \
  BUILTIN T name(T x, space Second* place) {              \
    T first;                                              \
    Second second;                                        \
    statement;                                            \
    *place = second;                                      \
    return first;                                         \
  }                                                       \
  FOR_WIDTHS(TWO_RESULTS_OF_WIDTH, T, name, Second, space)

#define LDEXP_OF_WIDTH(n, low, low_n, high, high_n, T)         \
  BUILTIN T##n ldexp(T##n x, int##n y) {                       \
    return (T##n)(ldexp(x low, y low), ldexp(x high, y high)); \
  }                                                            \
  BUILTIN T##n ldexp(T##n x, int y) { return ldexp(x, (int##n)y); }

// libclc's `ldexp` and `frexp` lose subnormals.
#define SPLITS_AND_JOINS(T, f)                                                 \
  void __nv_sincos##f(T x, T* sine, T* cosine);                                \
  T __nv_frexp##f(T x, int* exponent);                                         \
  T __nv_ldexp##f(T x, int exponent);                                          \
  FOR_SPACES(TWO_RESULTS_IN, T, sincos, T, __nv_sincos##f(x, &first, &second)) \
  FOR_SPACES(TWO_RESULTS_IN, T, frexp, int, first = __nv_frexp##f(x, &second)) \
  BUILTIN T ldexp(T x, int y) { return __nv_ldexp##f(x, y); }                  \
  FOR_WIDTHS(LDEXP_OF_WIDTH, T)

SPLITS_AND_JOINS(float, f)
SPLITS_AND_JOINS(double, )

// So does its `remquo` of floats. A remainder is exact, so that of doubles serves.
#define REMQUO_OF_WIDTH(n, low, low_n, high, high_n, space)                                \
  BUILTIN float##n remquo(float##n x, float##n y, space int##n* quotient) {                \
    return convert_float##n(remquo(convert_double##n(x), convert_double##n(y), quotient)); \
  }

#define REMQUO_IN(space, ...)      \
  REMQUO_OF_WIDTH(, , , , , space) \
  FOR_WIDTHS(REMQUO_OF_WIDTH, space)

FOR_SPACES(REMQUO_IN)

#define NAN_OF_WIDTH(n, ...) \
  BUILTIN double##n nan(ulong##n code) { return as_double##n(code | 0x7ff8000000000000UL); }

NAN_OF_WIDTH()
FOR_WIDTHS(NAN_OF_WIDTH)

// One instruction of the special function units each, and a product.
UNARY(float, native_cos, __nvvm_cos_approx_f(x))
UNARY(float, native_sin, __nvvm_sin_approx_f(x))
UNARY(float, native_exp2, __nvvm_ex2_approx_f(x))
UNARY(float, native_log2, __nvvm_lg2_approx_f(x))
UNARY(float, native_sqrt, __nvvm_sqrt_approx_f(x))
UNARY(float, native_rsqrt, __nvvm_rsqrt_approx_f(x))
BINARY(float, native_divide, __nvvm_div_approx_f(x, y))
UNARY(float, native_recip, native_divide(1.0f, x))
UNARY(float, native_tan, native_divide(native_sin(x), native_cos(x)))
UNARY(float, native_exp, native_exp2(M_LOG2E_F* x))
UNARY(float, native_exp10, native_exp2((float)(M_LN10 / M_LN2) * x))
UNARY(float, native_log, M_LN2_F* native_log2(x))
UNARY(float, native_log10, (float)(M_LN2 / M_LN10) * native_log2(x))
BINARY(float, native_powr, native_exp2(native_log2(x) * y))
