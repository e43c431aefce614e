#pragma once

#include <bkma/ops/built_in.hpp>

namespace vlasov {

/// All that the simulation does along an axis: a solve, a shift, or one and then the other. With
/// one type of step for all, each kernel is compiled once.
struct line_update {
  using is_step = void;
  template <class T>
  using steps = bkma::step_list<bkma::solve_tridiagonal, bkma::shift>;

  void add_to(bkma::recipe& recipe, const bkma::line_set<double>& lines) const;

  std::optional<bkma::solve_tridiagonal> solve;
  std::optional<bkma::shift> shift;
};

}  // namespace vlasov
