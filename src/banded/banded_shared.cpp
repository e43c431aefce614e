// Lines that share one banded matrix: it is factorised once, and each line is then two sweeps.
#include "../common/split_solves.hpp"
#include "factorise_band.hpp"
#include "recorded_steps.hpp"

#include <bkma/pattern/plan.hpp>

namespace bkma::detail {
namespace {

/// A longer fade is no use to a schedule.
constexpr index longest_fade = 1024;

/// Calls `use` with the least band that has sweeps and is at least this wide, as a constant.
template <class T, class Use>
void with_band(int band, const Use& use) {
  if (band <= 1) return use(std::integral_constant<int, 1>{});
  if (band == 2) return use(std::integral_constant<int, 2>{});
  use(std::integral_constant<int, widest_swept_band<T>>{});
}

int widest_side(const band_layout& layout) { return greater(layout.lower, layout.upper); }

template <class T>
bool can_sweep(const band_layout& layout) {
  const int side = widest_side(layout);
  return side <= widest_swept_band<T> && (!layout.periodic || layout.size > 3 * index{side});
}

template <class T>
factorised_band<T> without_tables(const band_layout& layout) {
  factorised_band<T> matrix{layout};
  if (!can_sweep<T>(layout)) return matrix;
  with_band<T>(widest_side(layout), [&](auto band) { matrix.band = band; });
  matrix.border = layout.periodic ? widest_side(layout) : 0;
  return matrix;
}

/// `run(operator, operands...)` runs one item.
template <class Work, class T, class Run>
void find_sweeps(const factorised_band<T>& matrix, const band_sides<span<const Work>>& stored,
                 index length,
                 // NOLINTNEXTLINE(readability-non-const-parameter): the operator writes findings.
                 real_of<Work> fade_rounding, Work* tables, index* findings, const Run& run) {
  with_band<T>(matrix.band, [&](auto band) {
    using factorise = factorise_band<Work, band>;
    const index inner = matrix.layout.size - matrix.border;
    run(factorise{matrix.layout, stored, can_sweep<T>(matrix.layout), matrix.border, length,
                  fade_rounding, tables, findings},
        scratch<typename factorise::row>(inner), scratch<Work>(inner * matrix.border));
  });
}

template <class T>
const T* rounded_table(recipe& passes, const std::vector<with_parts<T, double>>& values) {
  return passes.table_of(std::vector<T>(values.begin(), values.end())).data();
}

}  // namespace

template <class T>
factorised_band<T> factorise_now(recipe& passes, const band_layout& layout,
                                 span<const with_parts<T, double>> one_array, index length,
                                 index& singular_row) {
  using wide = with_parts<T, double>;
  const band_sides<span<const wide>> stored{one_array, one_array, one_array};
  const auto on_host = [host = queue("cpu:1")](const auto& op, const auto&... operands) {
    run(host, items(1), minor_step(op, operands...));
  };
  const auto numbers = [](index count) {
    return std::vector<wide>(static_cast<std::size_t>(count));
  };
  factorised_band<T> matrix = without_tables<T>(layout);
  std::vector<index> findings(finding::count, -1);
  std::vector<wide> sweeps = numbers(sweep_tables(length, matrix.band, matrix.border).size);
  find_sweeps<wide>(matrix, stored, length, std::numeric_limits<real_of<T>>::epsilon(),
                    sweeps.data(), findings.data(), on_host);
  matrix.sweeps = rounded_table<T>(passes, sweeps);
  matrix.may_exchange = findings[finding::needs_exchanges] != 0;
  if (matrix.may_exchange) {
    const recorded_steps records{window_for(layout)};
    std::vector<wide> steps = numbers(layout.size * records.pitch());
    std::vector<index> exchanges(static_cast<std::size_t>(layout.size));
    on_host(record_steps<wide>{records, layout, stored, steps.data(), exchanges.data(),
                               findings.data()},
            scratch<wide>(records.shape.values()));
    matrix.steps = rounded_table<T>(passes, steps);
    matrix.exchanges = passes.table_of(exchanges).data();
  } else if (within(findings[finding::fade], longest_fade)) {
    matrix.fades.points = findings[finding::fade];
  }
  matrix.findings = passes.table_of(findings).data();
  if (matrix.border > 0)
    matrix.changed_by_border = findings[finding::head] + findings[finding::tail] + matrix.border;
  singular_row = findings[finding::singular_row];
  return matrix;
}

template <class T>
factorised_band<T> factorise_in_each_run(recipe& passes, const band_layout& layout,
                                         const band_sides<span<const T>>& stored) {
  const auto in_each_run = [&](const auto& op, const auto&... operands) {
    passes.prepare(1, op, operands...);
  };
  factorised_band<T> matrix = without_tables<T>(layout);
  const recorded_steps records{window_for(layout)};
  index* findings = passes.table<index>({finding::count}).data();
  T* sweeps = passes.table<T>({sweep_tables(layout.size, matrix.band, matrix.border).size}).data();
  T* steps = passes.table<T>({layout.size, records.pitch()}).data();
  index* exchanges = passes.table<index>({layout.size}).data();
  find_sweeps<T>(matrix, stored, layout.size, 0, sweeps, findings, in_each_run);
  in_each_run(record_steps<T>{records, layout, stored, steps, exchanges, findings},
              scratch<T>(records.shape.values()));
  return {layout, matrix.band, matrix.border, 0, sweeps, findings, {}, true, steps, exchanges};
}

template <class T>
void add_band_solve(recipe& passes, const line_set<T>& lines, const factorised_band<T>& matrix) {
  const index length = lines.input().shape()[lines.axis()];
  const sweep_tables at(length, matrix.band, matrix.border);
  const auto table = [&](index place) { return matrix.sweeps ? matrix.sweeps + place : nullptr; };
  with_band<T>(matrix.band, [&](auto band) {
    band_sweep<T, band, true> down{};
    band_sweep<T, band, false> up{};
    down.table.data = reinterpret_cast<const factor_row<T, band, true>*>(table(0));
    up.table.data = reinterpret_cast<const factor_row<T, band, false>*>(table(at.backward));
    down.fades = up.fades = matrix.fades;
    if (matrix.border == 0)
      return passes.add(lines, sweep_step(down, forward), sweep_step(up, backward));
    const close_ring<T> ring{table(at.from_ends), table(at.effects),
                             matrix.findings,     matrix.layout.size - matrix.border,
                             matrix.border,       {matrix.changed_by_border}};
    passes.add(lines, sweep_step(down, forward), sweep_step(up, backward),
               minor_step(ring, scratch<T>(matrix.border)));
  });
  if (!matrix.may_exchange) return;
  if (passes.own_points(lines.axis())) {
    return refuse_exchanges_on_split_lines(
        passes, matrix.findings == nullptr ? nullptr : matrix.findings + finding::needs_exchanges);
  }
  const index count = lines.output().size() / length;
  const line_shares shares = passes.share(count, 0);
  passes.follow(shares.items, repeat_steps<T>{{window_for(matrix.layout)},
                                              matrix.layout,
                                              matrix.steps,
                                              matrix.exchanges,
                                              matrix.findings,
                                              {lines.output(), lines.axis()},
                                              count,
                                              shares});
}

#define BKMA_COMPILE_SHARED_BAND(T)                                                            \
  template factorised_band<T> factorise_now(recipe&, const band_layout&,                       \
                                            span<const with_parts<T, double>>, index, index&); \
  template factorised_band<T> factorise_in_each_run(recipe&, const band_layout&,               \
                                                    const band_sides<span<const T>>&);         \
  template void add_band_solve(recipe&, const line_set<T>&, const factorised_band<T>&)

BKMA_COMPILE_SHARED_BAND(double);
BKMA_COMPILE_SHARED_BAND(float);
BKMA_COMPILE_SHARED_BAND(complex<double>);
BKMA_COMPILE_SHARED_BAND(complex<float>);

}  // namespace bkma::detail
