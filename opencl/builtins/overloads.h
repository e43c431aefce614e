// These files define the built-ins that libclc lacks for NVPTX, gets wrong there, or does more
// slowly than the card can. Each is written for scalars, and spread over vectors by these macros.
#pragma once

#define BUILTIN __attribute__((overloadable, always_inline))

// Each width of vector, with two parts that make it up and their widths.
#define FOR_WIDTHS(DEFINE, ...)          \
  DEFINE(2, .x, , .y, , __VA_ARGS__)     \
  DEFINE(3, .xy, 2, .z, , __VA_ARGS__)   \
  DEFINE(4, .lo, 2, .hi, 2, __VA_ARGS__) \
  DEFINE(8, .lo, 4, .hi, 4, __VA_ARGS__) \
  DEFINE(16, .lo, 8, .hi, 8, __VA_ARGS__)

#define UNARY_OF_WIDTH(n, low, low_n, high, high_n, T, name) \
  BUILTIN T##n name(T##n x) { return (T##n)(name(x low), name(x high)); }

#define BINARY_OF_WIDTH(n, low, low_n, high, high_n, T, name) \
  BUILTIN T##n name(T##n x, T##n y) { return (T##n)(name(x low, y low), name(x high, y high)); }

#define TERNARY_OF_WIDTH(n, low, low_n, high, high_n, T, name)              \
  BUILTIN T##n name(T##n x, T##n y, T##n z) {                               \
    return (T##n)(name(x low, y low, z low), name(x high, y high, z high)); \
  }

#define UNARY(T, name, result)           \
  BUILTIN T name(T x) { return result; } \
  FOR_WIDTHS(UNARY_OF_WIDTH, T, name)

#define BINARY(T, name, result)               \
  BUILTIN T name(T x, T y) { return result; } \
  FOR_WIDTHS(BINARY_OF_WIDTH, T, name)

#define TERNARY(T, name, result)                   \
  BUILTIN T name(T x, T y, T z) { return result; } \
  FOR_WIDTHS(TERNARY_OF_WIDTH, T, name)

#define FOR_INTEGERS(DEFINE, ...) \
  DEFINE(char, __VA_ARGS__)       \
  DEFINE(uchar, __VA_ARGS__)      \
  DEFINE(short, __VA_ARGS__)      \
  DEFINE(ushort, __VA_ARGS__)     \
  DEFINE(int, __VA_ARGS__)        \
  DEFINE(uint, __VA_ARGS__)       \
  DEFINE(long, __VA_ARGS__)       \
  DEFINE(ulong, __VA_ARGS__)

#define FOR_SPACES(DEFINE, ...) \
  DEFINE(private, __VA_ARGS__)  \
  DEFINE(local, __VA_ARGS__)    \
  DEFINE(global, __VA_ARGS__)
