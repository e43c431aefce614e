// The states that enter and leave `sosfilt`.
#pragma once

#include "../common/complex_lines.hpp"

namespace bkma::detail {

/// Null unless the caller wants the states that leave in an array of V.
template <class V>
const view<V>* leaving_as(const sosfilt& step) {
  if constexpr (is_complex<V>) {
    const auto* given = std::get_if<complex_output>(&step.zf);
    return given != nullptr ? std::get_if<view<V>>(&given->values) : nullptr;
  } else {
    return std::get_if<view<V>>(&step.zf);
  }
}

/// With the parts of complex states where `parts_of` puts those of their lines.
template <class V>
auto as_real_states(const view<V>& states) {
  if constexpr (is_complex<std::remove_const_t<V>>) {
    return parts_of(states, 1);
  } else {
    return states;
  }
}

/// For a filter that works in W on lines of T.
template <class T, class W>
class filter_states {
 public:
  filter_states(recipe& passes, const sosfilt& step) : passes_(passes) {
    if (step.zi) entering = read<W>(passes, "zi", *step.zi);
    if (const view<W>* own = leaving_as<W>(step)) {
      passes.declare("zf", *own);
      leaving = *own;
    } else if (const view<T>* stored = leaving_as<T>(step)) {
      passes.declare("zf", *stored);
      rounded_ = *stored;
      leaving = passes.table<W>(stored->shape());
    }
  }

  /// After the filter's own passes.
  void finish(index length) const {
    if (!leaving) return;
    const auto convert = [&](const view<const W>& from, const auto& to) {
      add_conversion(passes_, moment::in_turn, as_real_states(from), as_real_states(to));
    };
    if (length == 0)
      convert(entering ? *entering : broadcast("zi", read<W>(passes_, "zi", 0.0), leaving->shape()),
              *leaving);
    if (rounded_) convert(*leaving, *rounded_);
  }

  std::optional<view<const W>> entering;
  std::optional<view<W>> leaving;

 private:
  recipe& passes_;
  /// The caller's array, if its type is narrower than the work's.
  std::optional<view<T>> rounded_;
};

}  // namespace bkma::detail
