// The working type of traced steps whose values change their type, or are tuples. Each step puts
// its results into a carrier's bytes, and the next takes them out, so nothing is rounded between.
#pragma once

#include <bkma/jit/complex.hpp>

namespace bkma::detail::jit {

template <std::size_t Bytes>
using unsigned_of =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// A word is as large as the largest number in it, so that a CPU's vectors need few shuffles.
template <class Word, int Count>
struct alignas(lesser<std::size_t>(sizeof(Word) * Count, 16)) carrier {
  carrier() = default;

  /// These two are how the lines are loaded and stored.
  template <class V>
  BKMA_FN explicit carrier(const V& value) : words{} {
    put<0>(value);
  }
  template <class V>
  BKMA_FN explicit operator V() const {
    return take<V, 0>();
  }

  /// Into bytes that are still 0.
  template <std::size_t At, class V>
  BKMA_FN void put(const V& value) {
    if constexpr (is_complex<V>) {
      put<At>(value.real);
      put<At + sizeof value.real>(value.imag);
    } else if constexpr (std::is_integral_v<V>) {
      const Word bits = static_cast<unsigned_of<sizeof(V)>>(value);
      words[At / sizeof(Word)] |= static_cast<Word>(bits << (At % sizeof(Word) * 8));
    } else {
      put<At>(same_bits<unsigned_of<sizeof(V)>>(value));
    }
  }

  template <class V, std::size_t At>
  BKMA_FN V take() const {
    if constexpr (is_complex<V>) {
      using part = decltype(V::real);
      return {take<part, At>(), take<part, At + sizeof(part)>()};
    } else if constexpr (std::is_integral_v<V>) {
      return static_cast<V>(
          static_cast<unsigned_of<sizeof(V)>>(words[At / sizeof(Word)] >> (At % sizeof(Word) * 8)));
    } else {
      return same_bits<V>(take<unsigned_of<sizeof(V)>, At>());
    }
  }

  Word words[Count];
};

}  // namespace bkma::detail::jit
