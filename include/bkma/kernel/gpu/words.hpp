// Neighbouring elements that a thread loads or stores at once.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/arguments.hpp>

namespace bkma::detail::gpu {

/// Elements that move in one access, or in several if they are more than a wide word.
template <class T, int Count>
struct alignas(Count > 1 && (sizeof(T) & (sizeof(T) - 1)) == 0
                   ? lesser<std::size_t>(Count * sizeof(T), tuned::wide_bytes)
                   : alignof(T)) element_run {
  T values[Count];
};

template <class To, class From, int... K>
BKMA_DETAIL_GPU void store_converted(To* to, const From* values, std::integer_sequence<int, K...>) {
  *reinterpret_cast<element_run<To, sizeof...(K)>*>(to) = {{convert<To>(values[K])...}};
}

/// Stores `Count` values as another type, at an address that is aligned for all of them.
template <int Count, class To, class From>
BKMA_DETAIL_GPU void store_converted(To* to, const From* values) {
  store_converted(to, values, std::make_integer_sequence<int, Count>{});
}

/// How many elements an address lies past the start of a word of `Count` of them.
template <int Count, class V>
BKMA_DETAIL_GPU int phase_of(const V* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) / sizeof(V) % Count);
}

/// `Count` elements in registers, from an address that is aligned for all of them.
template <class T, int Count>
class loaded_run {
 public:
  BKMA_DETAIL_GPU explicit loaded_run(const T* from)
      : run_(*reinterpret_cast<const element_run<T, Count>*>(from)) {}

  BKMA_DETAIL_GPU T operator[](int k) const { return run_.values[k]; }

 private:
  element_run<T, Count> run_;
};

/// Kept in pairs, from which a compiler takes either one as a float in one instruction, not two.
template <int Count>
  requires(Count % 2 == 0)
class loaded_run<bfloat16, Count> {
  struct __attribute__((may_alias)) pairs : element_run<std::uint32_t, Count / 2> {};

 public:
  BKMA_DETAIL_GPU explicit loaded_run(const bfloat16* from)
      : run_(*reinterpret_cast<const pairs*>(from)) {}

  BKMA_DETAIL_GPU bfloat16 operator[](int k) const {
    return same_bits<bfloat16>(static_cast<std::uint16_t>(run_.values[k / 2] >> (k % 2 * 16)));
  }

 private:
  pairs run_;
};

}  // namespace bkma::detail::gpu
