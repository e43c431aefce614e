// The spline shift of a line that does not wrap. To give SciPy's values, this follows its method:
// pad the line by twelve points, and take the spline of that. The padding needs scratch.
#include "shift.hpp"
#include "spline_poles.hpp"

namespace bkma::detail {
namespace {

constexpr index padding = 12;

template <class T, int Degree>
struct padded_spline_shift {
  using stencil = shift_stencil<T, Degree, spline_weights>;
  /// The largest pole to this power is lost to rounding.
  static constexpr index horizon = Degree == 3 ? 28 : 44;

  BKMA_FN void operator()(auto& team, span<T> values, span<const T> by, span<T> spline) const {
    const index n = values.size();
    line<T> old({&values[0], n, values.stride()}, outside);
    team.loop(spline.size(), [&](index i) { spline[i] = old[i - padding]; });
    filter(team, spline, poles[0]);
    if constexpr (Degree == 5) filter(team, spline, poles[1]);
    if (by.stride() == 0) {
      stencil all(by[0], n);
      team.loop(n, [&](index i) { values[i] = evaluate(spline, all, i); });
    } else {
      team.loop(n, [&](index i) { values[i] = evaluate(spline, stencil(by[i], n), i); });
    }
  }

  BKMA_FN boundary_mode turn() const { return outside.mode == nearest ? reflect : mirror; }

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
    pole_sweep<T> op{z};
    team.scan(
        spline.size(), affine<T>{1, 0}, [&](index i) { return op.summarise(spline[i], i); },
        [&](affine<T> first, affine<T> second) { return op.combine(first, second); },
        [&](index i, affine<T> so_far) { spline[i] = op.advance(entering, so_far); });
  }

  BKMA_FN T evaluate(span<T> spline, const stencil& point, index i) const {
    const index first = i + padding + point.offset;
    if (within(first, spline.size() - Degree)) return point(&spline[first], i);
    line<T> extended({&spline[0], spline.size(), 1}, outside);
    return point(window_on_line<T>{extended, first, Degree + 1}, i);
  }

  boundary<T> outside;
  T poles[2];
};

template <int Degree, class T>
void add_degree(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms) {
  const std::vector<double> poles = spline_poles(Degree);
  const padded_spline_shift<T, Degree> op{
      terms.outside, {static_cast<T>(poles.front()), static_cast<T>(poles.back())}};
  const index padded = lines.input().shape()[lines.axis()] + 2 * padding;
  passes.limit_slots(3 * padded * index{sizeof(T)}, lines);
  passes.add(lines, for_each_step(op, per_point(terms.by), scratch<T>(padded)));
}

}  // namespace

template <class T>
void add_padded_spline_shift(recipe& passes, const line_set<T>& lines,
                             const shift_terms<T>& terms) {
  if (terms.degree == 3) return add_degree<3>(passes, lines, terms);
  add_degree<5>(passes, lines, terms);
}

BKMA_COMPILE_SHIFT(add_padded_spline_shift);

}  // namespace bkma::detail
