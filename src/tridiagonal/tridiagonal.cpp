// Chooses a tridiagonal solver, and reports zero pivots.
#include "tridiagonal.hpp"

#include "../common/reshape.hpp"

#include <algorithm>

namespace bkma::detail {
namespace {

/// The scratch of a shared solve, in lines, at most.
constexpr index most_table_lines = 20;

struct spread_status {
  BKMA_FN void operator()(auto& team, index item) const {
    team.loop(lesser<index>(256, count - 256 * item),
              [&](index k) { lines[256 * item + k][0] = from[(256 * item + k) * step]; });
  }

  void for_each_address(auto& visit) const { visit(lines); }

  const std::int32_t* from;
  index step;
  line_table<std::int32_t> lines;
  index count;
};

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
void report_zero_pivot(device& on, const view<std::int32_t>& failed, int axis) {
  std::vector<std::int32_t> flags(static_cast<std::size_t>(failed.size()));
  on.copy(flags.data(), failed.data(), failed.size() * index{sizeof flags[0]}, transfer::to_host);
  on.synchronize();
  const index number = std::ranges::find(flags, 1) - flags.begin();
  if (number < failed.size()) fail_for_zero_pivot("", number, failed.shape(), axis);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_tridiagonal& step) {
  lines.check_shapes(false);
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
  bool shared = shape[axis] <= 4096 || count > units ||
                (has_room && (count > units / 4 || (is_dominant(step) && !step.periodic)));
  const auto term = [&](const char* name, const coefficients& given) {
    view<const T> values = read<T>(passes, name, given);
    if (values.rank() == 1) values = along(values, axis, shape.rank());
    values = broadcast(name, values, shape);
    shared = shared && checked_size(with_extent(unrepeated(values).shape(), axis, 1), 1) == 1;
    return values;
  };
  const tridiagonal_terms<T> terms{term("lower", step.lower), term("diag", step.diag),
                                   term("upper", step.upper), step.periodic, is_dominant(step)};
  if (step.status) {
    if (step.status->shape() != without_axis(shape, axis)) {
      refuse("status has shape ", to_string(step.status->shape()), ", but must have shape ",
             to_string(without_axis(shape, axis)));
    }
    passes.declare("status", *step.status);
  }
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
  if (step.status) {
    passes.follow(
        divide_up(count, 256),
        spread_status{failed->data(), shared ? 0 : 1, {expanded(*step.status, axis), axis}, count});
  }
  if (step.check)
    passes.afterwards([on = passes.queue(), flags = *failed, axis] {
      report_zero_pivot(device_of(on), flags, axis);
    });
}

BKMA_COMPILE(solve_tridiagonal, double);
BKMA_COMPILE(solve_tridiagonal, float);

}  // namespace bkma::detail
