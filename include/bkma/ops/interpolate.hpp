// Splines on any grid. docs/splines.md has their rules.
#pragma once

#include <bkma/ops/built_in.hpp>

namespace bkma {

// GCC takes the enumerator to hide the boundary of the same name.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/// The conditions that a `spline` meets at the two ends of its grid.
enum class spline_ends : std::uint8_t {
  /// The first two cells share a polynomial, as do the last two; three, for degree 5.
  not_a_knot,
  /// The spline repeats. See `spline::period`.
  periodic,
  /// The second derivative is 0; the third and fourth, for degree 5.
  natural,
  /// The first derivative is 0; the first and second, for degree 5.
  clamped,
  /// `spline::first` and `spline::last` list the derivatives.
  given,
};
#pragma GCC diagnostic pop

/// A derivative that is given at one end of a `spline`.
struct end_derivative {
  /// Which derivative it is: 1 for the slope.
  int order = 1;
  /// Its value: a number, or one for each line. An array broadcasts against the lines' array
  /// without their axis, or with 1 there.
  coefficients value = 0.0;
};

/// Describes the spline through each line's values, for `interpolate` and `interpolate_at`. It is
/// the one that `scipy.interpolate.make_interp_spline` makes. See docs/splines.md.
struct spline {
  /// The increasing positions of a line's points.
  std::vector<double> grid;
  /// The degree of the polynomials: 1, 3 or 5.
  int degree = 3;
  /// The conditions at the grid's two ends.
  spline_ends ends = spline_ends::not_a_knot;
  // NOLINTBEGIN(readability-redundant-member-init): quiets -Wextra.
  /// With `spline_ends::given`, the derivatives at the first point.
  std::vector<end_derivative> first = {};
  /// With `spline_ends::given`, the derivatives at the last point.
  std::vector<end_derivative> last = {};
  /// If not empty, all the knots, which are the places where the polynomials meet. There are
  /// `degree + 1` more of them than of points and given derivatives together.
  std::vector<double> knots = {};
  // NOLINTEND(readability-redundant-member-init)
  /// The period, for periodic ends. Without it the grid spans one period, and a line's last value
  /// is taken to be its first. With it, leave that last point out.
  std::optional<double> period = std::nullopt;
  /// Which derivative of the spline to evaluate, or 0 for its value.
  int derivative = 0;
  /// What lies beyond the grid: `bkma::nearest` or `bkma::constant(value)`. Without it the end
  /// cells' polynomials go on, or a periodic spline repeats.
  std::optional<boundary<double>> outside = std::nullopt;
};

struct interpolate;

namespace detail {

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const interpolate& step);

/// The plan's tables for turning values into coefficients.
template <class T>
struct spline_solver;

template <class T>
void add_end_derivatives(recipe& passes, const line_set<T>& lines, const spline_solver<T>& solver);
template <class T>
void add_spline_solve(recipe& passes, const line_set<T>& lines, const spline_solver<T>& solver);

template <class T, class P>
struct planned_spline {
  /// Null if a line's values are its coefficients already.
  std::shared_ptr<const spline_solver<T>> solver;
  spline_tables<T, P> tables;
  /// Each line's derivatives at its ends, along the axis. There are none if all are 0.
  view<const T> given;
};

/// Checks the spline against the input's lines, and makes its tables.
template <class T, class P>
planned_spline<T, P> plan_spline(recipe& passes, const line_set<T>& lines, const spline& asked);

/// These three are the links of a chain, so that they share a trip if lines fit on chip. The
/// second lists the first's step, so that one kernel serves with or without it.
template <class T>
struct end_derivatives_link {
  using is_step = void;

  void add_to(recipe& passes, const line_set<T>& lines) const {
    add_end_derivatives(passes, lines, solver);
  }

  const spline_solver<T>& solver;
};

template <class T>
struct spline_solve_link {
  using is_step = void;
  template <class>
  using steps = spline_solve_steps<T>;

  void add_to(recipe& passes, const line_set<T>& lines) const {
    add_spline_solve(passes, lines, solver);
  }

  const spline_solver<T>& solver;
};

template <class Steps, class Add>
struct evaluation_link {
  using is_step = void;
  template <class>
  using steps = Steps;

  void add_to(recipe& passes, const auto& lines) const { add(passes, lines); }

  const Add& add;
};

/// `evaluate(recipe, lines)` adds one of the maps in `Steps`.
template <class Toolchain, class Steps, class T, class P, class Add>
void add_spline(recipe& passes, const line_set<T>& lines, const planned_spline<T, P>& planned,
                const Add& evaluate) {
  if (!planned.solver) return evaluate(passes, lines);
  const spline_solve_link<T> solve{*planned.solver};
  const evaluation_link<Steps, Add> last{evaluate};
  if (planned.given.size() == 0) return passes.add<Toolchain>(lines, solve, last);
  passes.add<Toolchain>(lines, end_derivatives_link<T>{*planned.solver}, solve, last);
}

/// Calls `use` with the degree as a constant.
template <class Use>
void with_degree(int degree, const Use& use) {
  if (degree == 1) return use(std::integral_constant<int, 1>{});
  if (degree == 3) return use(std::integral_constant<int, 3>{});
  use(std::integral_constant<int, 5>{});
}

template <class Toolchain, class Feet, class... Operands>
struct interpolation_at_function {
  using is_step = void;
  template <class T, int Degree>
  using evaluation = map_description<spline_at_function<T, Degree, Feet>, boundary_mode,
                                     array_argument<const T, role::whole_line>, Operands...>;
  template <class T>
  using evaluations = one_of<evaluation<T, 1>, evaluation<T, 3>, evaluation<T, 5>>;
  template <class T>
  using steps = step_list<spline_solve_steps<T>, evaluations<T>>;
  static constexpr bool holds_temporary = (detail::holds_temporary<Operands> || ...);

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "a spline's lines are float or double");
    lines.check_shapes(false);
    const planned_spline<T, T> planned = plan_spline<T, T>(passes, lines, asked);
    const T* grid =
        passes.table_of<Toolchain>(std::vector<T>(asked.grid.begin(), asked.grid.end())).data();
    add_spline<Toolchain, evaluations<T>>(
        passes, lines, planned, [&](recipe& own, const line_set<T>& solved) {
          with_degree(asked.degree, [&](auto degree) {
            const spline_at_function<T, degree, Feet> op{planned.tables, grid, feet};
            operands.unpack([&](const auto&... each) {
              own.add<Toolchain>(solved, map_step(op, nearest, whole_line(planned.given), each...));
            });
          });
        });
  }

  spline asked;
  Feet feet;
  tuple<Operands...> operands;
};

/// The transpose of `interpolate`, for its gradients. The input has a value for each position. Each
/// output line has one for each grid point, and then one for each derivative at the ends.
struct interpolate_transposed {
  using is_step = void;
  static constexpr bool takes_halves = false;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const;

  bkma::spline spline;
  coefficients at;
};

}  // namespace detail

/// Interpolation on any grid: `new[i]` is the value at `at[i]` of the spline through the line's old
/// values. The output's lines may have any length.
struct interpolate {
  /// \cond
  using is_step = void;
  template <class T>
  using steps = detail::steps_if_real<detail::interpolate_steps, T>;
  static constexpr bool takes_halves = false;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    detail::add_passes(passes, detail::for_kernels(lines), *this);
  }
  /// \endcond

  /// The grid, the degree and the end conditions.
  bkma::spline spline;
  /// The positions to evaluate at: a vector along the axis, or an array that broadcasts against the
  /// output.
  coefficients at;
};

inline namespace BKMA_DETAIL_ABI {

/// A step like `interpolate`, whose positions come from a function, so that no array of them is
/// needed. Point i gets the spline's value at `feet(grid[i], i, values...)`.
///
/// `feet` is a struct with a `BKMA_FN` call operator. The operands are `per_line` or `whole_line`,
/// and `values` are those of the point's line. See docs/splines.md#splines-on-any-grid.
template <class Feet, detail::operand_argument... Operands>
auto interpolate_at(spline through, const Feet& feet, const Operands&... operands) {
  return detail::interpolation_at_function<detail::toolchain, Feet, Operands...>{
      std::move(through), feet, {{operands}...}};
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
