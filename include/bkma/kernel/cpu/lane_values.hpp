#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/core/arithmetic.hpp>

#include <cstdint>
#include <type_traits>

namespace bkma::detail::cpu {

/// A V for each SIMD lane, with like fields side by side. In a plain array of structs, a loop over
/// the lanes would spend its time on shuffles, or not be vectorised.
template <class V, index Lanes>
class lane_values {
  // Most states hold floating-point numbers, which GCC would take through memory to see as
  // integers.
  template <class Integer, class Real>
  using one_of = std::conditional_t<std::is_integral_v<V>, Integer, Real>;
  using word = std::conditional_t<
      alignof(V) % 8 == 0, one_of<std::uint64_t, double>,
      std::conditional_t<alignof(V) == 4, one_of<std::uint32_t, float>,
                         std::conditional_t<alignof(V) == 2, std::uint16_t, std::uint8_t>>>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression,cert-arr39-c): a value may be one word.
  static constexpr std::size_t words = sizeof(V) / sizeof(word);

 public:
  using value_type = V;

  void load(index lane, V& value) const {
    each_word([&](std::size_t k) {
      __builtin_memcpy(reinterpret_cast<char*>(&value) + k * sizeof(word), &words_[k][lane],
                       sizeof(word));
    });
  }

  void store(index lane, const V& value) {
    each_word([&](std::size_t k) {
      __builtin_memcpy(&words_[k][lane], reinterpret_cast<const char*>(&value) + k * sizeof(word),
                       sizeof(word));
    });
  }

  /// A plain copy may be made in narrower moves than the vectors that then load it, which stalls.
  template <int Bytes>
  void assign(const lane_values& other) {
    if constexpr (has_vectors<word>) {
      BKMA_UNROLL
      for (std::size_t k = 0; k < words; ++k) {
        vectors<word, Bytes, Lanes / vectors<word, Bytes, 1>::size> row;
        row.load(other.words_[k]);
        row.store(words_[k]);
      }
    } else {
      *this = other;
    }
  }

 private:
  /// A loop that is left inside the one over the lanes keeps that from being vectorised.
  template <class Use>
  static void each_word(const Use& use) {
    if constexpr (words <= most_unrolled_words) {
      [&]<std::size_t... K>(std::index_sequence<K...>) {
        (use(K), ...);
      }(std::make_index_sequence<words>{});
    } else {
      for (std::size_t k = 0; k < words; ++k) use(k);
    }
  }

  static constexpr std::size_t most_unrolled_words = 64;

  word words_[words][Lanes];
};

/// The last value also fills any lanes that are left.
template <class V, index Lanes>
__attribute__((noinline)) void spread_over_lanes(lane_values<V, Lanes>* sets, const V* values,
                                                 index count) {
  for (; count >= Lanes; count -= Lanes, values += Lanes, ++sets) {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < Lanes; ++l) sets->store(l, values[l]);
  }
  if (count == 0) return;
  BKMA_DETAIL_SCALAR
  for (index l = 0; l < Lanes; ++l) sets->store(l, values[lesser(l, count - 1)]);
}

template <class V, index Lanes>
__attribute__((noinline)) void collect_from_lanes(V* values, const lane_values<V, Lanes>* sets,
                                                  index count) {
  for (; count >= Lanes; count -= Lanes, values += Lanes, ++sets) {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < Lanes; ++l) sets->load(l, values[l]);
  }
  BKMA_DETAIL_SCALAR
  for (index l = 0; l < count; ++l) sets->load(l, values[l]);
}

}  // namespace bkma::detail::cpu
