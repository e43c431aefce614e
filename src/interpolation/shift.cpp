#include "shift.hpp"
#include "../common/complex_lines.hpp"

namespace bkma::detail {
namespace {

/// Shifts on the host can be seen, which checks the caller's bound and gives a tighter one.
double largest_shift(const shift& step) {
  double largest = 0;
  for (const double by : *step.by.on_host()) {
    if (std::isfinite(by)) largest = greater(largest, std::fabs(by));
  }
  if (largest > step.max_shift)
    refuse("by has a shift of ", largest, ", but max_shift is ", step.max_shift);
  return largest;
}

/// FP32 holds a shift up to this many cells to within 4e-6 of a cell.
constexpr double largest_float_shift = 64;
/// A map keeps a reach of turned values beside each end of a line.
constexpr index longest_turned_reach = 64;

/// What rounding to FP32 leaves out of each FP64 shift.
struct find_rests {
  static constexpr index per_item = 256;

  BKMA_FN void operator()(auto& team, index item) const {
    team.loop(lesser(count - item * per_item, index{per_item}), [&](index k) {
      index line = item * per_item + k;
      const index i = length.take_digit(line);
      const double shift = shifts[line][i];
      // Past this, the rest is more than FP32 holds to a cell.
      rests[line][i] =
          std::fabs(shift) < 0x1p48 ? static_cast<float>(shift - static_cast<float>(shift)) : 0;
    });
  }

  void for_each_address(auto& visit) const { visit(shifts); }

  line_table<const double> shifts;
  line_table<float> rests;
  divisor length;
  index count;
};

template <class T>
view<const T> rests_of(recipe& passes, const line_set<T>& lines, const view<const T>& rounded,
                       [[maybe_unused]] const coefficients& given,
                       [[maybe_unused]] double largest) {
  const dims& shape = lines.input().shape();
  const int axis = lines.axis();
  if constexpr (std::is_same_v<T, float>) {
    if (largest > largest_float_shift &&
        std::holds_alternative<view<const double>>(given.values()) && lines.input().size() > 0 &&
        passes.queue().limits().fp64) {
      if (rounded.shape() != shape && rounded.shape()[axis] != 1) {
        refuse("FP64 shifts of over 64 cells on FP32 lines need all ", shape[axis],
               " points of a split line; give those, or FP32 shifts");
      }
      const view<const double> shifts =
          unrepeated(broadcast("by", read<double>(passes, "by", given), shape));
      const view<float> rests = passes.table<float>(shifts.shape());
      passes.prepare(divide_up(rests.size(), find_rests::per_item),
                     find_rests{{shifts, axis}, {rests, axis}, shifts.shape()[axis], rests.size()});
      return broadcast("by", rests, shape);
    }
  }
  return {rounded.data(), with_extent(shape, axis, 0), rounded.strides()};
}

/// An extended line always streams, and may take 2% of the array. A staged one has the other two
/// schedules, and takes nothing if it fits on chip.
template <class T>
bool leaves_room_to_stream(const plan_options& options, const line_set<T>& lines) {
  if (options.schedule != schedule::automatic) return options.schedule == schedule::streamed;
  return options.lanes + options.columns + options.slabs + options.chunk == 0 &&
         options.scratch_budget > lines.input().size() * index{sizeof(T)} / 32;
}

template <class T>
void add_any_shift(recipe& passes, const line_set<T>& lines, const shift& step) {
  lines.check_shapes(false);
  const bool spline = step.method == interpolation::spline;
  if (step.degree % 2 == 0 || step.degree < (spline ? 3 : 1) || step.degree > (spline ? 5 : 7)) {
    refuse("degree is ", step.degree, ", but must be ",
           spline ? "3 or 5 for a spline" : "1, 3, 5 or 7");
  }
  const index promised = lagrange_reach(step.degree, step.max_shift);
  const bool visible = step.by.on_host() != nullptr;
  const double largest = visible ? largest_shift(step) : step.max_shift;
  const auto by =
      broadcast("by", read<T>(passes, "by", step.by), point_shape(passes, lines, step.by));
  shift_terms<T> terms{by,
                       rests_of(passes, lines, by, step.by, largest),
                       step.degree,
                       visible ? lagrange_reach(step.degree, largest) : promised,
                       boundary_for<T>(step.outside),
                       step.fill,
                       spline && step.prefilter};
  // Interpolating through a NaN or an infinity would spoil the points whose source is on the line.
  if (terms.outside.mode == boundary_mode::constant && !std::isfinite(terms.outside.value)) {
    terms.fill = terms.fill.value_or(terms.outside.value);
    terms.outside = mirror;
  }
  const bool fits_a_map = !turns_round(terms.outside.mode) ||
                          (terms.reach != unbounded && terms.reach <= longest_turned_reach);
  if (!terms.fill && !spline && fits_a_map) return add_lagrange_shift(passes, lines, terms);
  // Past SciPy's padding, a flat boundary applies to the spline's coefficients and not to the
  // values.
  const bool extends =
      leaves_room_to_stream(passes.options(), lines) &&
      (turns_round(terms.outside.mode) ? fits_a_map : within(terms.reach, scipy_padding + 1));
  if (!terms.fill && spline &&
      (terms.prefilter ? terms.outside.mode == periodic || extends : fits_a_map))
    return add_spline_shift(passes, lines, terms);
  add_staged_shift(passes, lines, terms, step.method);
}

template <class Real>
void add_any_shift(recipe& passes, const line_set<complex<Real>>& lines, const shift& step) {
  lines.check_shapes(false);
  check_broadcasts("by", step.by, lines.input().shape());
  std::optional<shift> imaginary;
  if (has_constant(step.outside) || step.fill.value_or(0) != 0) {
    imaginary = step;
    imaginary->outside.value = 0;
    if (step.fill) imaginary->fill = 0;
    // The real parts take such a constant as a fill.
    if (has_constant(step.outside) && !std::isfinite(step.outside.value)) {
      imaginary->outside = mirror;
      imaginary->fill = 0;
    }
  }
  add_by_parts(passes, lines, step, imaginary);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const shift& step) {
  add_any_shift(passes, lines, step);
}

BKMA_COMPILE(shift, double);
BKMA_COMPILE(shift, float);
BKMA_COMPILE_COMPLEX(shift);

}  // namespace bkma::detail
