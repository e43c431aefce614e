// Neighbouring elements that a thread loads or stores at once.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/arguments.hpp>
#include <bkma/kernel/gpu/group_memory.hpp>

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
  /// A compiler takes either half of 32 bits as a float in one instruction, but not one of 16.
  using held = std::conditional_t<std::is_same_v<T, bfloat16> && Count % 2 == 0, std::uint32_t, T>;
  using run = element_run<held, Count * sizeof(T) / sizeof(held)>;

 public:
  BKMA_DETAIL_GPU explicit loaded_run(const T* from) {
    if constexpr (sizeof(run) % tuned::wide_bytes == 0) {
      // GCC 12 writes invalid PTX for a plain load of two doubles.
      BKMA_UNROLL
      for (std::size_t k = 0; k < sizeof(run) / tuned::wide_bytes; ++k) {
        reinterpret_cast<group_memory::wide_word*>(run_.values)[k] =
            reinterpret_cast<const group_memory::wide_word*>(from)[k];
      }
    } else {
      // A reference lets UBSan check the alignment.
      const auto& stored = *reinterpret_cast<const element_run<T, Count>*>(from);
      run_ = __builtin_bit_cast(run, stored);
    }
  }

  BKMA_DETAIL_GPU T operator[](int k) const {
    if constexpr (std::is_same_v<held, T>) {
      return run_.values[k];
    } else {
      return same_bits<T>(static_cast<std::uint16_t>(run_.values[k / 2] >> (k % 2 * 16)));
    }
  }

 private:
  run run_;
};

}  // namespace bkma::detail::gpu
