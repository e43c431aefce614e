// Chooses a tridiagonal solver, and reports zero pivots.
#include "tridiagonal.hpp"

#include "../banded/band_matrix.hpp"
#include "../common/complex_lines.hpp"

#include <algorithm>

namespace bkma::detail {
namespace {

/// The scratch of a shared solve, in lines, at most.
constexpr index most_table_lines = 20;

/// Sets each line's status to whether the number that its solver left is `least_failure` or more.
template <class Number>
struct spread_status {
  BKMA_FN void operator()(auto& team, index item) const {
    team.loop(lesser<index>(256, count - 256 * item), [&](index k) {
      lines[256 * item + k][0] = from[(256 * item + k) * step] >= least_failure ? 1 : 0;
    });
  }

  void for_each_address(auto& visit) const { visit(lines); }

  const Number* from;
  index step;
  Number least_failure;
  line_table<std::int32_t> lines;
  index count;
};

/// `found` is dense, and has a number for each line, or one for all.
template <class Number>
void add_status(recipe& passes, const view<const Number>& found, Number least_failure,
                const view<std::int32_t>& status, int axis) {
  passes.follow(divide_up(status.size(), 256), spread_status<Number>{found.data(),
                                                                     found.size() > 1 ? 1 : 0,
                                                                     least_failure,
                                                                     {expanded(status, axis), axis},
                                                                     status.size()});
}

void declare_status(recipe& passes, const solve_tridiagonal& step, const dims& shape) {
  if (!step.status) return;
  if (step.status->shape() != shape) {
    refuse("status has shape ", to_string(step.status->shape()), ", but must have shape ",
           to_string(shape));
  }
  passes.declare("status", *step.status);
}

template <class T>
view<const T> read_term(recipe& passes, const char* name, const coefficients& given,
                        const dims& shape, int axis) {
  const view<const T> values = read<T>(passes, name, given);
  return broadcast(name, values.rank() == 1 ? along(values, axis, shape.rank()) : values, shape);
}

/// Whether every diagonal term is larger than any two others, by more than rounding can undo, and
/// far inside FP32's range. False for arrays on the device, whose values a plan does not see.
bool is_dominant(const solve_tridiagonal& step) {
  const auto all_sizes_within = [](const coefficients& terms, double low, double high) {
    return terms.on_host() != nullptr && std::ranges::all_of(*terms.on_host(), [&](double term) {
             return low <= std::fabs(term) && std::fabs(term) <= high;
           });
  };
  if (!all_sizes_within(step.diag, 1e-30, 1e30)) return false;
  double least = HUGE_VAL;
  for (const double term : *step.diag.on_host()) least = std::fmin(least, std::fabs(term));
  return all_sizes_within(step.lower, 0, least / 2.02) &&
         all_sizes_within(step.upper, 0, least / 2.02);
}

/// `failed` is dense, and has the array's shape with 1 on the axis, or a single element.
void report_zero_pivot(device& on, const view<const std::int32_t>& failed, int axis) {
  std::vector<std::int32_t> flags(static_cast<std::size_t>(failed.size()));
  on.copy(flags.data(), failed.data(), failed.size() * index{sizeof flags[0]}, transfer::to_host);
  on.synchronize();
  const index number = std::ranges::find(flags, 1) - flags.begin();
  if (number < failed.size()) fail_for_zero_pivot("", number, failed.shape(), axis);
}

template <class T>
void add_real_solve(recipe& passes, const known_lines<T>& known, const solve_tridiagonal& step) {
  const line_set<T>& lines = known.lines;
  const dims& shape = lines.input().shape();
  const int axis = lines.axis();
  const dims per_line = with_extent(shape, axis, 1);
  const index count = checked_size(per_line, 1);
  // One thread may have to factorise a shared matrix, which only many lines or short ones pay back.
  // A dominant one that is not periodic is all but sure to be factorised in parallel. Its tables
  // are more than the other solver's scratch if the lines are few.
  const index units = passes.queue().limits().units;
  const bool has_room =
      passes.options().scratch_budget / (most_table_lines * index{sizeof(T)}) > shape[axis];
  bool shared = shape[axis] <= 4096 || count > units || passes.own_points(axis) ||
                (has_room && (count > units / 4 || (is_dominant(step) && !step.periodic)));
  const auto term = [&](const char* name, const coefficients& given) {
    const view<const T> values =
        broadcast(name, read_term<T>(passes, name, given, known.shape, known.axis), shape);
    shared = shared && is_shared(values, axis);
    return values;
  };
  const tridiagonal_terms<T> terms{term("lower", step.lower), term("diag", step.diag),
                                   term("upper", step.upper), step.periodic, is_dominant(step)};
  declare_status(passes, step, without_axis(known.shape, known.axis));
  if (lines.input().size() == 0) return;

  dims one_line = shape;
  for (int other = 0; other < shape.rank(); ++other) one_line[other] = 1;
  std::optional<view<std::int32_t>> failed;
  if (shared || step.check || step.status)
    failed = passes.table<std::int32_t>(shared ? one_line : per_line);
  if (shared) {
    add_shared_solve(passes, lines, terms, failed->data());
  } else {
    add_per_line_solve(passes, lines, terms, failed);
  }
  if (!failed) return;
  const view<const std::int32_t> flags = known.for_caller(*failed);
  if (step.status) add_status(passes, flags, 1, *step.status, known.axis);
  if (step.check)
    passes.afterwards([on = passes.queue(), flags, along = known.axis] {
      report_zero_pivot(device_of(on), flags, along);
    });
}

/// The three diagonals in the band storage of the transpose. Empty unless they are on the host, and
/// each is a number or a vector.
std::optional<coefficients> band_on_host(const solve_tridiagonal& step, index length) {
  std::vector<complex<double>> all;
  for (const coefficients* term : {&step.lower, &step.diag, &step.upper}) {
    const auto values = host_values<complex<double>>(*term);
    if (!values || term->shape().rank() > 1 ||
        (values->size() != 1 && std::ssize(*values) != length))
      return std::nullopt;
    for (index i = 0; i < length; ++i)
      all.push_back((*values)[static_cast<std::size_t>(i) % values->size()]);
  }
  return coefficients(all, {3, length});
}

/// Only the banded solvers have kernels for complex matrices.
template <class T>
void add_complex_solve(recipe& passes, const line_set<T>& lines, const solve_tridiagonal& step) {
  const dims& shape = lines.input().shape();
  const int axis = lines.axis();
  if (const auto ab = step.status ? std::nullopt : band_on_host(step, shape[axis]))
    return add_passes(passes, lines, solve_banded{1, 1, *ab, step.periodic, step.check, true});
  const band_sides<view<const T>> diagonals{read_term<T>(passes, "lower", step.lower, shape, axis),
                                            read_term<T>(passes, "diag", step.diag, shape, axis),
                                            read_term<T>(passes, "upper", step.upper, shape, axis)};
  declare_status(passes, step, without_axis(shape, axis));
  if (lines.input().size() == 0) return;
  const band_layout layout{shape[axis], 1, 1, step.periodic, true, 0};
  const auto rows =
      add_band_solve_on_device(passes, lines, layout, diagonals, step.check || step.status);
  if (step.status) add_status<index>(passes, rows, 0, *step.status, axis);
  if (step.check) add_singular_row_report(passes, rows, axis);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_tridiagonal& step) {
  lines.check_shapes(false);
  if constexpr (is_complex<T>) {
    if (step.lower.is_complex() || step.diag.is_complex() || step.upper.is_complex())
      return add_complex_solve(passes, lines, step);
  }
  add_real_solve<real_of<T>>(passes, lines, step);
}

BKMA_COMPILE_COMPLEX(solve_tridiagonal);
BKMA_COMPILE(solve_tridiagonal, double);
BKMA_COMPILE(solve_tridiagonal, float);

}  // namespace bkma::detail
