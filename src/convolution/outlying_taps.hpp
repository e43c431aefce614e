// A filter that is wider than its lines has taps that only ever read the boundary. If that is a
// constant, they add the same to every point, and so can become part of the bias.
#pragma once

#include "../common/reshape.hpp"
#include "fir.hpp"

namespace bkma::detail {

/// For each set of weights. It multiplies even by a constant of 0, as a weight may not be finite.
template <class Real>
struct add_outlying_taps {
  BKMA_FN void operator()(auto& team, index item) const {
    const span<const Real> taps = weights[item];
    const Real outlying = team.sum(
        taps.size() - kept, [&](index k) { return taps[k < first_kept ? k : k + kept] * outside; });
    team.once([&] { sums[item][0] = outlying + (bias.empty() ? 0 : bias[item][0]); });
  }

  void for_each_address(auto& visit) const { visit(weights, bias); }

  line_table<const Real> weights;
  line_table<const Real> bias;
  line_table<Real> sums;
  index first_kept;
  index kept;
  Real outside;
};

/// The same filter with only the taps that can read a line, if the others are worth a kernel.
template <class T, class Real>
fir_terms<Real> without_outlying_taps(recipe& passes, const line_set<T>& lines,
                                      fir_terms<Real> terms, Real outside) {
  const int axis = lines.axis();
  const view<const Real> all = terms.weights;
  const index taps = all.shape()[axis];
  // How many taps start less than this far from the first.
  const auto taps_before = [&](index distance) {
    return lesser(taps, divide_up(greater<index>(distance, 0), terms.dilation));
  };
  const index first = taps_before(1 - lines.output().shape()[axis] - terms.offset);
  const index kept = taps_before(lines.input().shape()[axis] - terms.offset) - first;
  if (lines.output().size() == 0 || kept < 1 ||
      (taps - kept) * terms.dilation <= tuning::short_reach)
    return terms;

  const view<Real> sums = passes.table<Real>(with_extent(all.shape(), axis, 1));
  add_outlying_taps<Real> op{{all, axis}, {}, {sums, axis}, first, kept, outside};
  if (terms.bias) op.bias = {broadcast("bias", *terms.bias, sums.shape()), axis};
  passes.prepare(sums.size(), op);
  terms.bias = sums;
  terms.offset += first * terms.dilation;
  terms.weights = {all.data() == nullptr ? nullptr : all.data() + first * all.strides()[axis],
                   with_extent(all.shape(), axis, kept), all.strides(), all.memory()};
  return terms;
}

}  // namespace bkma::detail
