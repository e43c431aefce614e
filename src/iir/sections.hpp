// The second-order sections of an IIR filter, as every pass of `sosfilt` reads them.
#pragma once

#include <bkma/ops/steps/section_pairs.hpp>

#include <cmath>

namespace bkma::detail {

enum class cascade_method : std::uint8_t {
  /// Two sections in each trip through memory, in FP32.
  float_pairs,
  /// The same in FP64, though the lines between the trips keep their own type.
  double_pairs,
  /// All sections in one trip, in FP64, with one thread for each line.
  serial
};

/// Divides the caller's rows by a0. An unstable filter is run serially, because the effect of a
/// long piece on its delays would overflow even where the delays are zero.
template <class Real>
struct normalise_sections {
  BKMA_FN void operator()(auto& team, index /*item*/) const {
    team.loop(count, [&](index k) {
      span<const Real> row = sos[k];
      sections[k] = {row[0] / row[3], row[1] / row[3], row[2] / row[3], row[4] / row[3],
                     row[5] / row[3]};
    });
    const index unstable =
        team.sum(count, [&](index k) { return index{sections[k].stability() < 0}; });
    team.once(
        [&] { *method = unstable > 0 ? cascade_method::serial : cascade_method::double_pairs; });
  }

  void for_each_address(auto& visit) const { visit(sos); }

  line_table<const Real> sos;
  index count;
  section<Real>* sections;
  cascade_method* method;
};

template <class T>
struct prepare_pair {
  BKMA_FN void operator()(auto& team, index item) const {
    section_pair<T>& pair = pairs[item];
    // If the serial method is to follow, the lines pass through unchanged and no delays enter.
    const bool idle = method != nullptr && *method == cascade_method::serial;
    team.loop(2, [&](index k) {
      // Without the type's name, nvcc 13.0 drops the designator from the host's code.
      pair.sections[k] = section<T>{.scale = 0};
      if (2 * item + k < count && !idle) pair.sections[k] = sections[2 * item + k];
    });
    team.once([&] { pair.doublings[0] = transition<T>::of(pair.sections[0], pair.sections[1]); });
    for (int level = 1; (length >> level) > 0; ++level) {
      team.loop(4, 4, [&](index row, index column) {
        pair.doublings[level].entries[row][column] =
            pair.doublings[level - 1].entry_of_square(row, column);
      });
    }
  }

  const section<T>* sections;
  index count;
  const cascade_method* method;
  index length;
  section_pair<T>* pairs;
};

}  // namespace bkma::detail
