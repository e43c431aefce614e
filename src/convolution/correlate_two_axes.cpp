#include <bkma/ops/signal_parts.hpp>
#include <bkma/pattern/along.hpp>

namespace bkma::detail {
namespace {

/// Lists only the step that short filters add, which keeps the planes' kernel small. Any other
/// step takes a pass of its own.
struct plain_correlation {
  using is_step = void;
  template <class T>
  using steps = step_list<fir_step<T, T, false>>;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const {
    filter.add_to(passes, lines);
  }

  const correlate1d& filter;
};

}  // namespace

template <class T>
void correlate_two_axes::add_to(recipe& passes, const line_set<T>& lines) const {
  passes.add(lines, plain_correlation{first}, bkma::along(second_axis, plain_correlation{second}));
}

template void correlate_two_axes::add_to(recipe&, const line_set<double>&) const;
template void correlate_two_axes::add_to(recipe&, const line_set<float>&) const;

}  // namespace bkma::detail
