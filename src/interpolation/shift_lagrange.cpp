#include "shift.hpp"

namespace bkma::detail {

template <class T>
void add_lagrange_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms) {
  switch (terms.degree) {
    case 1: return add_interpolation<1, lagrange_weights>(passes, lines, terms);
    case 3: return add_interpolation<3, lagrange_weights>(passes, lines, terms);
    case 5: return add_interpolation<5, lagrange_weights>(passes, lines, terms);
    default: return add_interpolation<7, lagrange_weights>(passes, lines, terms);
  }
}

BKMA_COMPILE_SHIFT(add_lagrange_shift);

}  // namespace bkma::detail
