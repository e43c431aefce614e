#include "../support/random_case.hpp"

#include <set>

namespace {

using bkma::index;
using bkma::detail::footprint;

template <class T>
bkma::view<T> random_view(generator& random, std::vector<T>& memory) {
  bkma::dims shape;
  bkma::dims strides;
  for (index rank = between(random, 0, 3); rank > 0; --rank) {
    shape.push_back(between(random, 1, 4));
    strides.push_back(between(random, -9, 9));
  }
  return {memory.data() + 128 + between(random, -9, 9), shape, strides};
}

std::multiset<index> bytes_of(const footprint& array) {
  std::multiset<index> bytes;
  for (index k = 0; k < bkma::detail::checked_size(array.shape, 1); ++k) {
    index address = array.address();
    index rest = k;
    for (int axis = 0; axis < array.shape.rank(); rest /= array.shape[axis++]) {
      address += rest % array.shape[axis] * array.strides[axis] * array.element_bytes;
    }
    for (index byte = 0; byte < array.element_bytes; ++byte) bytes.insert(address + byte);
  }
  return bytes;
}

bool overlap(const footprint& a, const footprint& b) {
  return bkma::detail::overlap(a, b, b.address() - a.address());
}

TEST(overlap_test, agrees_with_listing_every_byte) {
  generator random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> memory(256);
  int overlaps = 0;
  for (int round = 0; round < 3000; ++round) {
    const footprint a("a", random_view(random, memory));
    const bkma::view<double> other = random_view(random, memory);
    const footprint b("b", bkma::view(reinterpret_cast<float*>(other.data()) + round % 2,
                                      other.shape(), other.strides()));
    const std::multiset<index> in_a = bytes_of(a);
    const bool shared =
        std::ranges::any_of(bytes_of(b), [&](index byte) { return in_a.contains(byte); });
    overlaps += shared ? 1 : 0;
    ASSERT_EQ(overlap(a, b), shared) << "round " << round;
    ASSERT_EQ(overlaps_itself(a), std::ranges::adjacent_find(in_a) != in_a.end())
        << "round " << round;
  }
  EXPECT_GT(overlaps, 300);
  EXPECT_LT(overlaps, 2700);
}

TEST(overlap_test, large_interleaved_arrays_are_told_apart) {
  std::vector<double> memory(2);
  const bkma::dims shape{1 << 15, 1 << 15};
  const footprint even("even", bkma::view(memory.data(), shape, {1 << 16, 2}));
  EXPECT_FALSE(overlap(even, {"odd", bkma::view(memory.data() + 1, shape, {1 << 16, 2})}));
  EXPECT_FALSE(overlaps_itself(even));
  EXPECT_FALSE(overlap(footprint("halves", bkma::view(memory.data(), {1 << 20}, {2})),
                       footprint("quarters", bkma::view(memory.data() + 1, {1 << 19}, {4}))));
}

}  // namespace
