#include "expected.hpp"

#include "contender.hpp"

#include <cmath>

namespace bkma::bench {
namespace {

using old_line = std::function<double(index)>;

double interpolated(const old_line& old, index i, double shift) {
  const double whole = std::floor(-shift);
  double sum = 0;
  for (int node = -2; node <= 3; ++node) {
    double term = old(i + static_cast<index>(whole) + node);
    for (int other = -2; other <= 3; ++other) {
      if (other != node) term *= (-shift - whole - other) / (node - other);
    }
    sum += term;
  }
  return sum;
}

double summed(const old_line& old, index count) {
  double sum = 0;
  for (index k = 0; k < count; ++k) sum += old(k);
  return sum;
}

double solved(const old_line& old, index length, index i) {
  std::vector<double> pivots{main_diagonal};
  std::vector<double> right{old(0)};
  for (index k = 1; k < length; ++k) {
    const double factor = lower_diagonal / pivots.back();
    pivots.push_back(main_diagonal - factor * upper_diagonal);
    right.push_back(old(k) - factor * right.back());
  }
  double x = 0;
  for (auto k = static_cast<std::size_t>(length); k-- > static_cast<std::size_t>(i);) {
    x = (right[k] - upper_diagonal * x) / pivots[k];
  }
  return x;
}

}  // namespace

random_field shifts_of(const row& which) {
  const double most =
      which.work == work::advect_far ? static_cast<double>(which.shape[1]) / 2 : short_shift;
  return {2, -most, most};
}

double expected_value(const row& which, index position) {
  const index n1 = which.shape[1];
  const index n2 = which.shape[2];
  const index i = position / n2 % n1;
  const index line = position / n2 / n1 * n2 + position % n2;
  const old_line old = [&](index k) {
    return old_values(position + ((k % n1 + n1) % n1 - i) * n2);
  };
  switch (which.work) {
    case work::advect_per_point: return interpolated(old, i, shifts_of(which)(position));
    case work::copy: return old(i);
    case work::no_reach: return (old(i - 1) + 2 * old(i) + old(i + 1)) / 4;
    case work::cumsum: return summed(old, i + 1);
    case work::tridiagonal: return solved(old, n1, i);
    case work::normalise: return old(i) / summed(old, n1);
    default: return interpolated(old, i, shifts_of(which)(line));
  }
}

}  // namespace bkma::bench
