#pragma once

#include <bkma/core/config.hpp>

#include <cstdint>
#include <type_traits>

namespace bkma::detail::cpu {

/// A V for each SIMD lane, with like fields side by side. In a plain array of structs, a loop over
/// the lanes would spend its time on shuffles, or not be vectorised.
template <class V, index Lanes>
class lane_values {
  using word = std::conditional_t<alignof(V) % 8 == 0, std::uint64_t,
                                  std::conditional_t<alignof(V) == 4, std::uint32_t, std::uint8_t>>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression,cert-arr39-c): a value may be one word.
  static constexpr std::size_t words = sizeof(V) / sizeof(word);

 public:
  void load(index lane, V& value) const {
    BKMA_UNROLL
    for (std::size_t k = 0; k < words; ++k) {
      __builtin_memcpy(reinterpret_cast<char*>(&value) + k * sizeof(word), &words_[k][lane],
                       sizeof(word));
    }
  }

  void store(index lane, const V& value) {
    BKMA_UNROLL
    for (std::size_t k = 0; k < words; ++k) {
      __builtin_memcpy(&words_[k][lane], reinterpret_cast<const char*>(&value) + k * sizeof(word),
                       sizeof(word));
    }
  }

 private:
  word words_[words][Lanes];
};

}  // namespace bkma::detail::cpu
