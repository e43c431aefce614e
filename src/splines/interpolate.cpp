#include "../common/complex_lines.hpp"
#include "spline_plan.hpp"

namespace bkma::detail {
namespace {

/// A result that is shorter than its line has no room for the coefficients. They go to a table, in
/// batches of lines: this many, unless each would then be smaller than `least_batch_bytes`.
constexpr index batches = 64;
constexpr index least_batch_bytes = index{16} << 20;

/// The outermost axis that can be cut into so many parts, or else the longest. Not the lines' own.
template <class T>
int axis_to_cut(const view<const T>& input, int axis, index parts) {
  int best = axis;
  const auto merit = [&](int other) {
    return std::pair(other == axis ? 0 : lesser(input.shape()[other], parts),
                     std::abs(input.strides()[other]));
  };
  for (int other = 0; other < input.rank(); ++other)
    best = merit(other) > merit(best) ? other : best;
  return best;
}

template <class T, class P>
class interpolator {
 public:
  interpolator(recipe& passes, const line_set<T>& lines, const interpolate& step)
      : passes_(passes),
        lines_(lines),
        degree_(step.spline.degree),
        planned_(plan_spline<T, P>(passes, lines, step.spline)),
        at_(read_positions<P>(passes, step.at, lines.output().shape(), lines.axis())) {}

  void add() const {
    const int axis = lines_.axis();
    const index points = lines_.input().shape()[axis];
    const index results = lines_.output().shape()[axis];
    if (lines_.output().size() == 0) return;
    if (results == points) {
      const auto last = [&](recipe& /*passes*/, const line_set<T>& solved) {
        evaluate(solved, planned_.given, at_);
      };
      return add_spline<toolchain, spline_evaluations<T>>(passes_, lines_, planned_, last);
    }
    if (results > points) {
      solve({lines_.input(), sliced(lines_.output(), axis, 0, points), axis}, planned_.given);
      return evaluate(output_in_place(lines_), planned_.given, at_);
    }
    if (!planned_.solver) return evaluate(lines_, planned_.given, at_);
    add_in_batches();
  }

 private:
  void add_in_batches() const {
    const view<const T>& input = lines_.input();
    const int axis = lines_.axis();
    const index bytes = input.size() * index{sizeof(T)};
    const index room = lesser(greater(bytes / batches, least_batch_bytes),
                              passes_.options().scratch_budget / 2 + 1);
    const index parts = divide_up(bytes, room);
    const int cut = axis_to_cut(input, axis, parts);
    const index extent = input.shape()[cut];
    const index batch = cut == axis ? extent : divide_up(extent, parts);
    const view<T> solved = passes_.table<T>(with_extent(input.shape(), cut, batch));
    for (index first = 0; first < extent; first += batch) {
      const index count = lesser(batch, extent - first);
      const auto part = [&](const auto& array) {
        return array.shape()[cut] == extent && cut != axis ? sliced(array, cut, first, count)
                                                           : array;
      };
      const view<T> own = sliced(solved, cut, 0, count);
      solve({part(input), own, axis}, part(planned_.given));
      evaluate({own, part(lines_.output()), axis}, part(planned_.given), part(at_));
    }
  }

  void solve(const line_set<T>& lines, const view<const T>& given) const {
    if (!planned_.solver) return passes_.add(lines, map_step(unchanged{}, nearest));
    spline_solver<T> solver = *planned_.solver;
    solver.given = given;
    if (given.size() > 0) add_end_derivatives(passes_, lines, solver);
    add_spline_solve(passes_, given.size() > 0 ? output_in_place(lines) : lines, solver);
  }

  void evaluate(const line_set<T>& lines, const view<const T>& given,
                const view<const P>& at) const {
    with_degree(degree_, [&](auto degree) {
      passes_.add(lines, map_step(spline_at_array<T, P, degree>{planned_.tables}, nearest,
                                  whole_line(given), per_point(at)));
    });
  }

  recipe& passes_;
  const line_set<T>& lines_;
  int degree_;
  planned_spline<T, P> planned_;
  view<const P> at_;
};

template <class T>
void add_interpolation(recipe& passes, const line_set<T>& lines, const interpolate& step) {
  check_shapes_but_for_length(lines);
  with_position_type<T>(passes, step.at,
                        [&]<class P>(P) { interpolator<T, P>(passes, lines, step).add(); });
}

template <class Real>
void add_interpolation(recipe& passes, const line_set<complex<Real>>& lines,
                       const interpolate& step) {
  check_shapes_but_for_length(lines);
  if (step.at.shape().rank() > 1) check_broadcasts("at", step.at, lines.output().shape());
  interpolate imaginary = step;
  bool differs = step.spline.outside && has_constant(*step.spline.outside);
  if (differs) imaginary.spline.outside = constant(0);
  for (auto* end : {&imaginary.spline.first, &imaginary.spline.last}) {
    for (end_derivative& each : *end) {
      differs = differs || each.value.shape().rank() > 0 ||
                host_values<double>(each.value) != std::vector{0.0};
      each.value = 0.0;
    }
  }
  add_by_parts(passes, lines, step, differs ? std::optional(imaginary) : std::nullopt);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const interpolate& step) {
  add_interpolation(passes, lines, step);
}

BKMA_COMPILE(interpolate, double);
BKMA_COMPILE(interpolate, float);
BKMA_COMPILE_COMPLEX(interpolate);

}  // namespace bkma::detail
