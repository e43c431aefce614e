#include "fir.hpp"

#include "reshape.hpp"

#include <bkma/pattern/map.hpp>

namespace bkma::detail {
namespace {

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

  bkma::activation activation;
};

/// An activation that is turned off at run time would still take its instructions' turns on a GPU.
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

}  // namespace

template <class T>
void add_fir(recipe& passes, const line_set<T>& lines, const fir_terms<accumulator_t<T>>& terms,
             const boundary<double>& outside) {
  using Real = accumulator_t<T>;
  const int axis = lines.axis();
  view<const Real> weights = terms.weights;
  const index width = weights.shape()[axis];
  if (width > 1 && weights.strides()[axis] != 1) {
    // The operator steps through adjacent weights.
    const view<Real> adjacent = passes.table<Real>(weights.shape());
    passes.convert(weights, adjacent);
    weights = adjacent;
  }
  const view<const Real> no_bias(weights.data(), with_extent(weights.shape(), axis, 0));
  const index reach = greater(-terms.offset, width - 1 + terms.offset);
  const auto add = [&](const auto& op) {
    passes.add(lines, map_step(op, boundary_for<T>(outside), whole_line(weights),
                               whole_line(terms.bias.value_or(no_bias))));
  };
  if (terms.activation == activation::none)
    return add(fir<Real, false>{width, reach, terms.offset, terms.activation});
  add(fir<Real, true>{width, reach, terms.offset, terms.activation});
}

#define BKMA_COMPILE_FIR(T)                                                              \
  template void add_fir(recipe&, const line_set<T>&, const fir_terms<accumulator_t<T>>&, \
                        const boundary<double>&)

BKMA_COMPILE_FIR(double);
BKMA_COMPILE_FIR(float);
BKMA_COMPILE_FIR(float16);
BKMA_COMPILE_FIR(bfloat16);

}  // namespace bkma::detail
