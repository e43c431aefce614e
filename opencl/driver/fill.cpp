#include "fill.hpp"

#include <algorithm>
#include <cstring>
#include <string>

namespace bkma::opencl {
namespace {

/// CUDA sends this much from ordinary memory without waiting for the stream.
constexpr std::size_t largest_seed = std::size_t{32} << 10U;

template <class Word>
Word word_in(std::string_view bytes) {
  Word word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  return word;
}

}  // namespace

void fill(CUdeviceptr address, std::size_t bytes, std::string_view pattern, CUstream stream) {
  while (pattern.size() > 4 && pattern.starts_with(pattern.substr(pattern.size() / 2)))
    pattern.remove_suffix(pattern.size() / 2);
  const std::size_t count = bytes / pattern.size();
  switch (pattern.size()) {
    case 1: return check(cuda().cuMemsetD8Async(address, pattern[0], count, stream));
    case 2:
      return check(
          cuda().cuMemsetD16Async(address, word_in<std::uint16_t>(pattern), count, stream));
    case 4:
      return check(
          cuda().cuMemsetD32Async(address, word_in<std::uint32_t>(pattern), count, stream));
    default: break;
  }
  // CUDA has no wider fill, so a seed is doubled until it is long enough.
  std::string seed;
  while (seed.size() < std::min(bytes, largest_seed)) seed += pattern;
  check(cuda().cuMemcpyHtoDAsync(address, seed.data(), seed.size(), stream));
  for (std::size_t done = seed.size(); done < bytes; done *= 2)
    check(cuda().cuMemcpyDtoDAsync(address + done, address, std::min(done, bytes - done), stream));
}

}  // namespace bkma::opencl
