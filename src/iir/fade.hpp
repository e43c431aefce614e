// How soon a cascade of second-order sections forgets.
#pragma once

#include <bkma/ops/steps/section_pairs.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace bkma::detail {

/// What a run of zeros does to the delays of all the sections, as a square matrix by columns.
class delay_matrix {
 public:
  /// For one zero.
  explicit delay_matrix(std::span<const section<double>> sections)
      : size_(2 * sections.size()), entries_(size_ * size_) {
    for (std::size_t column = 0; column < size_; ++column) {
      double* z = &entries_[column * size_];
      z[column] = 1;
      double y = 0;
      for (std::size_t k = 0; k < sections.size(); ++k)
        y = sections[k].filter(z[2 * k], z[2 * k + 1], y);
    }
  }

  delay_matrix operator*(const delay_matrix& other) const {
    delay_matrix product = *this;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      long double sum = 0;
      for (std::size_t k = 0; k < size_; ++k) {
        sum += static_cast<long double>(entries_[k * size_ + entry % size_]) *
               other.entries_[entry / size_ * size_ + k];
      }
      product.entries_[entry] = static_cast<double>(sum);
    }
    return product;
  }

  /// A bound on the largest delay that is left of delays of size 1. It is NaN after an overflow.
  double gain() const {
    double sum = 0;
    for (const double entry : entries_) sum += std::fabs(entry);
    return sum;
  }

 private:
  std::size_t size_;
  std::vector<double> entries_;
};

/// The points after which any delays have shrunk by the factor `rounding`. The largest pole alone
/// would give too few, as close poles first amplify each other. Unbounded if that is more points
/// than a warm-up would be worth, as for any filter that is not stable.
inline index fade_of(std::span<const section<double>> sections, double rounding) {
  constexpr std::size_t most_doublings = 20;
  std::vector<delay_matrix> doublings{delay_matrix(sections)};
  while (!(doublings.back().gain() <= rounding)) {
    if (doublings.size() > most_doublings) return unbounded;
    doublings.push_back(doublings.back() * doublings.back());
  }
  if (doublings.size() == 1) return 1;
  // The longest run that is still too short, bit by bit.
  delay_matrix run = doublings[doublings.size() - 2];
  index points = index{1} << (doublings.size() - 2);
  for (std::size_t bit = doublings.size() - 2; bit-- > 0;) {
    delay_matrix longer = run * doublings[bit];
    if (longer.gain() <= rounding) continue;
    run = longer;
    points += index{1} << bit;
  }
  return points + 1;
}

}  // namespace bkma::detail
