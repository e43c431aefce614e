// Values that stay in vector registers through a loop of unknown length, which compilers do not
// reliably manage for a plain array.
#pragma once

#include <bkma/backend/cpu/simd.hpp>

namespace bkma::detail::cpu {

/// Other types, and a GPU's compiler as it reads the host's code, get one value to a "vector".
template <class T, int Bytes>
struct vector_of {
  using type = T;
};

#ifndef BKMA_DETAIL_DEVICE_PASS
#define BKMA_DETAIL_VECTOR(T, bytes)                    \
  template <>                                           \
  struct vector_of<T, bytes> {                          \
    using type __attribute__((vector_size(bytes))) = T; \
  }
BKMA_DETAIL_VECTOR(float, 16);
BKMA_DETAIL_VECTOR(float, 32);
BKMA_DETAIL_VECTOR(float, 64);
BKMA_DETAIL_VECTOR(double, 16);
BKMA_DETAIL_VECTOR(double, 32);
BKMA_DETAIL_VECTOR(double, 64);
#undef BKMA_DETAIL_VECTOR
#endif

template <class T>
inline constexpr bool has_vectors = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// `Count` vectors. Never pass one by value: how that is done depends on the
/// instruction set.
template <class T, int Bytes, int Count>
class vectors {
  using vector = typename vector_of<T, Bytes>::type;
  static constexpr int each = sizeof(vector) / sizeof(T);

 public:
  static constexpr int size = Count * each;

  BKMA_DETAIL_INLINE void fill(T value) {
    T copies[each];
    for (T& copy : copies) copy = value;
    vector filled;
    __builtin_memcpy(&filled, copies, sizeof filled);
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) parts_[k] = filled;
  }

  BKMA_DETAIL_INLINE void load(const T* from) {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) {
      vector loaded;
      __builtin_memcpy(&loaded, from + k * each, sizeof loaded);
      parts_[k] = loaded;
    }
  }

  BKMA_DETAIL_INLINE void store(T* to) const {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) {
      const vector stored = parts_[k];
      __builtin_memcpy(to + k * each, &stored, sizeof stored);
    }
  }

  BKMA_DETAIL_INLINE void add_product(T factor, const vectors& other) {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) parts_[k] += factor * other.parts_[k];
  }

  BKMA_DETAIL_INLINE void add_product(const vectors& factors, const vectors& other) {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) parts_[k] += factors.parts_[k] * other.parts_[k];
  }

 private:
  vector parts_[Count];
};

}  // namespace bkma::detail::cpu
