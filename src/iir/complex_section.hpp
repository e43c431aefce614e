// A second-order section with complex coefficients, as an operator for `sweep`.
#pragma once

#include "filter_states.hpp"

namespace bkma::detail {

/// Works in FP64 on lines of T, with one thread for each, which is right for any filter.
template <class T>
struct complex_section {
  using wide = complex<double>;

  struct delays {
    wide first;
    wide second;
  };

  struct on_line {
    BKMA_FN delays start() const {
      return entering.size() == 0 ? delays{} : delays{entering[0], entering[1]};
    }

    BKMA_FN T step(delays& z, T stored, index /*i*/) const {
      const wide x(stored);
      const wide y = b0 * x + z.first;
      z = {b1 * x - a1 * y + z.second, b2 * x - a2 * y};
      return T(y);
    }

    BKMA_FN void finish(const delays& z, line_info /*line*/) const {
      if (leaving.size() == 0) return;
      leaving[0] = z.first;
      leaving[1] = z.second;
    }

    wide b0, b1, b2, a1, a2;
    span<const wide> entering;
    span<wide> leaving;
  };

  BKMA_FN on_line prepare(line_info line) const {
    const wide scale = wide(1) / row[3];
    const index number = entering.empty() && leaving.empty() ? 0 : line.number();
    return {row[0] * scale, row[1] * scale,   row[2] * scale, row[4] * scale,
            row[5] * scale, entering[number], leaving[number]};
  }

  void for_each_address(auto& visit) const { visit(row, entering, leaving); }

  span<const wide> row;
  line_table<const wide> entering;
  line_table<wide> leaving;
};

/// Each section takes a trip.
template <class T>
void add_complex_sections(recipe& passes, const line_set<T>& lines, const sosfilt& step) {
  using wide = complex<double>;
  const view<const wide> rows = read<wide>(passes, "sos", step.sos);
  const filter_states<T, wide> states(passes, step);
  for (index k = 0; k < rows.shape()[0]; ++k) {
    complex_section<T> op{{entry(rows, k).data(), 6, rows.strides()[1]}};
    if (states.entering) op.entering = {entry(*states.entering, k), lines.axis()};
    if (states.leaving) op.leaving = {entry(*states.leaving, k), lines.axis()};
    passes.add(k == 0 ? lines : output_in_place(lines), sweep_step(op, forward));
  }
  states.finish(lines.input().shape()[lines.axis()]);
}

}  // namespace bkma::detail
