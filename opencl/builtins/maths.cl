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

void __nv_sincosf(float x, float* sine, float* cosine);
void __nv_sincos(double x, double* sine, double* cosine);

#define SINCOS_OF_WIDTH(n, low, low_n, high, high_n, T, space)                \
  BUILTIN T##n sincos(T##n x, space T##n* cosine) {                           \
    T##low_n first;                                                           \
    T##high_n second;                                                         \
    const T##n sine = (T##n)(sincos(x low, &first), sincos(x high, &second)); \
    *cosine = (T##n)(first, second);                                          \
    return sine;                                                              \
  }

#define SINCOS(T, both, space)             \
  BUILTIN T sincos(T x, space T* cosine) { \
    T pair[2];                             \
    both(x, pair, pair + 1);               \
    *cosine = pair[1];                     \
    return pair[0];                        \
  }                                        \
  FOR_WIDTHS(SINCOS_OF_WIDTH, T, space)

SINCOS(float, __nv_sincosf, private)
SINCOS(float, __nv_sincosf, local)
SINCOS(float, __nv_sincosf, global)
SINCOS(double, __nv_sincos, private)
SINCOS(double, __nv_sincos, local)
SINCOS(double, __nv_sincos, global)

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
