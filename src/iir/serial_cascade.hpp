// All the sections of an IIR filter in one trip, in FP64, as an operator for `for_each`. A member
// walks a whole line, so this is for the filters that no faster way gets right.
#pragma once

#include "sections.hpp"

namespace bkma::detail {

template <class T>
struct serial_cascade {
  struct delay_pair {
    double first;
    double second;
  };

  /// An item takes `width` lines at a time, and then those that are `items` such batches further.
  BKMA_FN void operator()(auto& team, index item, span<delay_pair> delays) const {
    if (method != nullptr && *method != cascade_method::serial) return;
    for (index first = item * width; first < lines; first += items * width) {
      team.loop(lesser(width, lines - first),
                [&](index k) { filter_line(first + k, {&delays[k], count, width}); });
    }
  }

  BKMA_FN void filter_line(index line, span<delay_pair> z) const {
    for (index k = 0; k < count; ++k) {
      z[k] = {};
      if (!entering.empty()) z[k] = {entering[k * lines + line][0], entering[k * lines + line][1]};
    }
    span<const T> old = input[line];
    span<T> results = output[line];
    for (index i = 0; i < old.size(); ++i) {
      double y = old[i];
      for (index k = 0; k < count; ++k) y = sections[k].filter(z[k].first, z[k].second, y);
      results[i] = static_cast<T>(y);
    }
    for (index k = 0; k < count && !leaving.empty(); ++k) {
      leaving[k * lines + line][0] = z[k].first;
      leaving[k * lines + line][1] = z[k].second;
    }
  }

  void for_each_address(auto& visit) const { visit(input, output, entering, leaving); }

  const section<double>* sections;
  index count;
  /// Null if the host has chosen this method. Otherwise the device chooses in each run.
  const cascade_method* method;
  line_table<const T> input;
  line_table<T> output;
  line_table<const double> entering;
  line_table<double> leaving;
  index lines;
  index width;
  index items;
};

}  // namespace bkma::detail
