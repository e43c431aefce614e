// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

struct philox_block {
  std::uint32_t words[4];
};

/// For each key, a bijection that passes as random.
BKMA_FN philox_block philox(philox_block counter, std::uint64_t key) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32U);
  BKMA_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * counter.words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * counter.words[2];
    counter = {{static_cast<std::uint32_t>(second >> 32U) ^ counter.words[1] ^ low_key,
                static_cast<std::uint32_t>(second),
                static_cast<std::uint32_t>(first >> 32U) ^ counter.words[3] ^ high_key,
                static_cast<std::uint32_t>(first)}};
    low_key += 0x9E3779B9U;
    high_key += 0xBB67AE85U;
  }
  return counter;
}

}  // namespace bkma::detail
