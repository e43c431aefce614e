#include "fir.hpp"

#include "../common/precision.hpp"
#include "../common/reshape.hpp"
#include "outlying_taps.hpp"

namespace bkma::detail {
namespace {

/// A map's boundary has the type of its lines. This slower filter is for a constant that they
/// cannot hold, and puts it in the sum itself.
template <class T, class Real>
struct fir_with_wide_constant {
  struct on_line {
    BKMA_FN T operator()(auto window, index i) const {
      Real sum = bias;
      for (index k = 0; k < weights.size(); ++k)
        sum += weights[k] * (within(i + offset + k * dilation, length)
                                 ? static_cast<Real>(window[k * dilation])
                                 : outside);
      return static_cast<T>(activation == activation::none ? sum : activated(activation, sum));
    }

    index offset;
    index length;
    span<const Real> weights;
    Real bias;
    Real outside;
    bkma::activation activation;
    index dilation;
  };

  BKMA_FN on_line prepare(line_info line, span<const Real> weights, span<const Real> bias) const {
    return {offset,  line.size(), weights, bias.size() > 0 ? bias[0] : 0,
            outside, activation,  dilation};
  }

  index width;
  index reach;
  index offset;
  Real outside;
  bkma::activation activation;
  index dilation;
};

/// Whether T has the constant's range, and all the digits of it that FP32 has.
template <class T>
bool holds_constant(const boundary<double>& outside) {
  if (outside.mode != boundary_mode::constant || std::isnan(outside.value)) return true;
  return !is_beyond_float(outside.value) &&
         static_cast<float>(boundary_for<T>(outside).value) == static_cast<float>(outside.value);
}

}  // namespace

template <class T, class Real>
void add_fir(recipe& passes, const line_set<T>& lines, const fir_terms<Real>& given,
             const boundary<double>& outside) {
  const fir_terms<Real> terms =
      outside.mode == boundary_mode::constant
          ? without_outlying_taps(passes, lines, given, static_cast<Real>(outside.value))
          : given;
  const int axis = lines.axis();
  view<const Real> weights = terms.weights;
  const index width = (weights.shape()[axis] - 1) * terms.dilation + 1;
  if (width > 1 && weights.strides()[axis] != 1) {
    // The operator steps through adjacent weights.
    const view<Real> adjacent = passes.table<Real>(weights.shape());
    add_conversion(passes, moment::before_trips, weights, adjacent);
    weights = adjacent;
  }
  const view<const Real> no_bias(weights.data(), with_extent(weights.shape(), axis, 0));
  const index reach = greater(-terms.offset, width - 1 + terms.offset);
  const auto add = [&](const auto& op) {
    passes.add(lines, map_step(op, boundary_for<T>(outside), whole_line(weights),
                               whole_line(terms.bias.value_or(no_bias))));
  };
  if constexpr (!std::is_same_v<T, Real>) {
    if (!holds_constant<T>(outside))
      return add(fir_with_wide_constant<T, Real>{width, reach, terms.offset,
                                                 static_cast<Real>(outside.value), terms.activation,
                                                 terms.dilation});
  }
  if constexpr (std::is_same_v<Real, accumulator_t<T>>) {
    if (terms.dilation > 1)
      return add(
          dilated_fir<Real>{{width, reach, terms.offset, terms.activation}, {terms.dilation}});
    if (terms.activation != activation::none)
      return add(fir<Real, true>{width, reach, terms.offset, terms.activation});
  }
  add(fir<Real, false>{width, reach, terms.offset, terms.activation});
}

#define BKMA_COMPILE_FIR(T, Real)                                            \
  template void add_fir(recipe&, const line_set<T>&, const fir_terms<Real>&, \
                        const boundary<double>&)

BKMA_COMPILE_FIR(double, double);
BKMA_COMPILE_FIR(float, float);
BKMA_COMPILE_FIR(float, double);
BKMA_COMPILE_FIR(float16, float);
BKMA_COMPILE_FIR(float16, double);
BKMA_COMPILE_FIR(bfloat16, float);
BKMA_COMPILE_FIR(bfloat16, double);

}  // namespace bkma::detail
