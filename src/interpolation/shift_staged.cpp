// The shifts that a map cannot make, with each line staged in scratch: long shifts of a spline
// that does not wrap or of a line that turns round, and any with a fill value.
#include "shift.hpp"
#include "spline_poles.hpp"

namespace bkma::detail {
namespace {

template <class T, int Degree, template <class, int> class Weights>
struct staged_shift {
  using stencil = shift_stencil<T, Degree, Weights>;
  static constexpr bool is_spline = std::is_same_v<Weights<T, Degree>, spline_weights<T, Degree>>;
  /// The largest pole to this power is lost to rounding.
  static constexpr index horizon = Degree == 3 ? 28 : 44;

  BKMA_FN void operator()(auto& team, span<T> values, span<const T> by, span<const T> rests,
                          span<T> staged) const {
    const index n = values.size();
    line<T> old({&values[0], n, values.stride()}, outside);
    team.loop(staged.size(), [&](index i) { staged[i] = old[i - padding]; });
    if constexpr (is_spline) {
      const bool filters = prefilter && staged.size() > 1;
      if (filters) filter(team, staged, poles[0]);
      if (filters && Degree == 5) filter(team, staged, poles[1]);
    }
    const auto stencil_at = [&](index i) { return stencil(by[i], rest_at(rests, i), period); };
    if (by.stride() == 0) {
      stencil all = stencil_at(0);
      team.loop(n, [&](index i) { values[i] = evaluate(staged, all, i); });
    } else {
      team.loop(n, [&](index i) { values[i] = evaluate(staged, stencil_at(i), i); });
    }
    if (!fills) return;
    team.loop(n, [&](index i) {
      if (comes_from_outside(i, n, by[i], rest_at(rests, i))) values[i] = fill;
    });
  }

  /// False for a shift that is not finite, whose result is NaN.
  BKMA_FN static bool comes_from_outside(index i, index n, T shift, T rest) {
    if (!std::isfinite(shift)) return false;
    if (std::fabs(shift) > T(0x1p60)) return true;
    // In whole cells and a small remainder, as T may not hold a position.
    const T whole = std::trunc(shift);
    const T remainder = shift - whole + rest;
    const index source = i - static_cast<index>(whole);
    // SciPy subtracts in FP64, which hides a remainder that is tiny beside the position.
    const T hidden = static_cast<T>(n - 1) * T(0x1p-54);
    return remainder > static_cast<T>(source) ||
           remainder + hidden < static_cast<T>(source - (n - 1));
  }

  /// The boundary of the staged line's own spline.
  BKMA_FN boundary_mode turn() const { return turn_of(outside.mode); }

  BKMA_FN void filter(auto& team, span<T> spline, T z) const {
    const index last = spline.size() - 1;
    const T entering = team.sum(horizon, [&](index k) {
      T weight = 1 - z;
      T power = z;
      for (index bits = k; bits > 0; bits /= 2) {
        weight *= bits % 2 == 1 ? power : 1;
        power *= power;
      }
      return weight * spline[point_inside(-1 - k, spline.size(), turn())];
    });
    sweep(team, spline, z, entering);
    const T turned = turned_round(z, spline[last], spline[last - 1], turn());
    team.once([&] { spline[last] = turned; });
    sweep(team, {&spline[last], spline.size(), -1}, z, 0);
  }

  BKMA_FN static void sweep(auto& team, span<T> spline, T z, T entering) {
    team.scan(
        spline.size(), affine<T>{1, 0}, [&](index i) { return affine<T>{z, (1 - z) * spline[i]}; },
        [](affine<T> first, affine<T> second) { return compose(first, second); },
        [&](index i, affine<T> so_far) { spline[i] = so_far(entering); });
  }

  BKMA_FN T evaluate(span<T> staged, const stencil& point, index i) const {
    const index first = i + padding + point.offset;
    if (first >= 0 && first + Degree < staged.size()) return point(&staged[first], i);
    line<T> extended({&staged[0], staged.size(), 1}, outside);
    return point(window_on_line<T>{extended, first, Degree + 1}, i);
  }

  boundary<T> outside;
  index padding;
  /// A shift too large for an index is reduced modulo this.
  index period;
  bool fills;
  T fill;
  bool prefilter;
  T poles[2];
};

template <int Degree, template <class, int> class Weights, class T>
void add_degree(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms) {
  using op_type = staged_shift<T, Degree, Weights>;
  const index n = lines.input().shape()[lines.axis()];
  const boundary_mode mode = terms.outside.mode;
  const index period = mode == reflect ? 2 * n : (mode == mirror ? 2 * n - 2 : n);
  op_type op{
      terms.outside,   0, greater<index>(period, 1), terms.fill.has_value(), terms.fill.value_or(0),
      terms.prefilter, {}};
  if (terms.prefilter) {
    const std::vector<double> poles = spline_poles(Degree);
    op.poles[0] = static_cast<T>(poles.front());
    op.poles[1] = static_cast<T>(poles.back());
    // A periodic line is here for its fill, so only the spline over the line itself is read.
    if (!turns_round(mode))
      op.padding = mode == periodic ? op_type::horizon + Degree : scipy_padding;
  }
  const index staged = n + 2 * op.padding;
  passes.add(lines,
             for_each_step(op, per_point(terms.by), whole_line(terms.rests), scratch<T>(staged)));
}

}  // namespace

template <class T>
void add_staged_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                      interpolation method) {
  if (method == interpolation::spline) {
    if (terms.degree == 3) return add_degree<3, spline_weights>(passes, lines, terms);
    return add_degree<5, spline_weights>(passes, lines, terms);
  }
  switch (terms.degree) {
    case 1: return add_degree<1, lagrange_weights>(passes, lines, terms);
    case 3: return add_degree<3, lagrange_weights>(passes, lines, terms);
    case 5: return add_degree<5, lagrange_weights>(passes, lines, terms);
    default: return add_degree<7, lagrange_weights>(passes, lines, terms);
  }
}

template void add_staged_shift(recipe&, const line_set<double>&, const shift_terms<double>&,
                               interpolation);
template void add_staged_shift(recipe&, const line_set<float>&, const shift_terms<float>&,
                               interpolation);

}  // namespace bkma::detail
