// A filter of any width, as correlate1d and depthwise layers add it.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/core/tap_spacing.hpp>
#include <bkma/ops/activation.hpp>

namespace bkma::detail {

template <class Real>
struct line_filter {
  BKMA_FN Real start() const { return bias; }
  BKMA_FN Real weight(index k) const { return weights[k]; }

  index offset;
  const Real* weights;
  Real bias;
};

template <class Real>
struct activated_line_filter : line_filter<Real> {
  BKMA_FN Real finish(Real sum) const { return activated(activation, sum); }
  BKMA_FN void choose_finish(const auto& use) const { choose_activation<Real>(activation, use); }

  bkma::activation activation;
};

/// A disabled branch still costs issue slots on a GPU, so the activation is chosen at compile time.
template <class Real, bool Activated>
struct fir {
  BKMA_FN auto prepare(line_info /*line*/, span<const Real> weights, span<const Real> bias) const {
    line_filter<Real> plain{offset, &weights[0], bias.size() > 0 ? bias[0] : 0};
    if constexpr (Activated) {
      return activated_line_filter<Real>{plain, activation};
    } else {
      return plain;
    }
  }

  index width;
  index reach;
  index offset;
  bkma::activation activation;
};

/// A spacing that is not known when compiling costs registers, so this too is an operator of its
/// own.
template <class Real>
struct dilated_fir : fir<Real, false> {
  struct on_line : line_filter<Real> {
    BKMA_FN Real finish(Real sum) const {
      return activation == activation::none ? sum : activated(activation, sum);
    }
    BKMA_FN void choose_finish(const auto& use) const { choose_activation<Real>(activation, use); }

    bkma::activation activation;
    tap_spacing spacing;
  };

  BKMA_FN on_line prepare(line_info line, span<const Real> weights, span<const Real> bias) const {
    return {fir<Real, false>::prepare(line, weights, bias), this->activation, spacing};
  }

  tap_spacing spacing;
};

}  // namespace bkma::detail
