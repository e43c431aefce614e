// Second-order sections in transposed direct form II, two to a trip through memory.
#include "double_word.hpp"
#include "recipe.hpp"
#include "reshape.hpp"

#include <bkma/pattern/sweep.hpp>

namespace bkma::detail {
namespace {

template <class T>
struct section {
  BKMA_FN T filter(T& first, T& second, T x) const {
    const T y = b0 * x + first;
    first = b1 * x + second - a1 * y;
    second = b2 * x - a2 * y;
    return y;
  }

  T b0 = 1;
  T b1 = 0;
  T b2 = 0;
  T a1 = 0;
  T a2 = 0;
};

template <class T>
struct delays {
  T of[4];
};

/// What a run of zeros does to the delays. With poles near 1 the entries are large and their terms
/// all but cancel, so in T alone the powers of a stable filter's matrix can grow without bound.
template <class T>
struct transition {
  /// For one zero.
  BKMA_FN static transition of(const section<T>& first, const section<T>& second) {
    transition made{};
    made.entries[0][0].high = 0 - first.a1;
    made.entries[1][0].high = 0 - first.a2;
    made.entries[2][2].high = 0 - second.a1;
    made.entries[3][2].high = 0 - second.a2;
    made.entries[0][1].high = made.entries[2][3].high = 1;
    made.entries[2][0].high = second.b1;
    made.entries[3][0].high = second.b2;
    made.entries[2][0].add_product(made.entries[2][2], second.b0);
    made.entries[3][0].add_product(made.entries[3][2], second.b0);
    return made;
  }

  BKMA_FN delays<T> operator()(const delays<T>& before) const {
    delays<T> after;
    BKMA_UNROLL
    for (int row = 0; row < 4; ++row) {
      double_word<T> sum{};
      BKMA_UNROLL
      for (int k = 0; k < 4; ++k) {
        // The second section's delays never reach the first's.
        if (k / 2 <= row / 2) sum.add_product(entries[row][k], before.of[k]);
      }
      after.of[row] = sum.rounded();
    }
    return after;
  }

  BKMA_FN double_word<T> entry_of_square(index row, index column) const {
    double_word<T> sum{};
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      sum.add_product(entries[row][k], entries[k][column].high);
      sum.low += entries[row][k].high * entries[k][column].low;
    }
    return sum.normalised();
  }

  double_word<T> entries[4][4];
};

template <class T>
struct section_pair {
  BKMA_FN T filter(delays<T>& z, T x) const {
    return sections[1].filter(z.of[2], z.of[3], sections[0].filter(z.of[0], z.of[1], x));
  }

  section<T> sections[2];
  /// For runs of 1, 2, 4, ... zeros.
  transition<T> doublings[60];
};

template <class T>
struct prepare_pair {
  BKMA_FN void operator()(auto& team, index item) const {
    section_pair<T>& pair = pairs[item];
    team.loop(2, [&](index k) {
      pair.sections[k] = {};
      if (2 * item + k == sections) return;
      span<const T> row = sos[2 * item + k];
      pair.sections[k] = {row[0] / row[3], row[1] / row[3], row[2] / row[3], row[4] / row[3],
                          row[5] / row[3]};
    });
    team.once([&] { pair.doublings[0] = transition<T>::of(pair.sections[0], pair.sections[1]); });
    for (int level = 1; (length >> level) > 0; ++level) {
      team.loop(4, 4, [&](index row, index column) {
        pair.doublings[level].entries[row][column] =
            pair.doublings[level - 1].entry_of_square(row, column);
      });
    }
  }

  line_table<const T> sos;
  index sections;
  index length;
  section_pair<T>* pairs;
};

template <class T>
struct filter_pair {
  /// A piece's effect on any delays: what it leaves from none, and the run that theirs must cross.
  struct piece {
    delays<T> from_rest;
    index length;
  };

  BKMA_FN delays<T> start(line_info line) const {
    delays<T> z{};
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (!entering[k / 2].empty()) z.of[k] = entering[k / 2][line.number()][k % 2];
    }
    return z;
  }

  BKMA_FN T step(delays<T>& z, T x, index /*i*/) const { return pair->filter(z, x); }

  BKMA_FN piece summarise(T x, index i) const {
    piece alone{};
    extend(alone, x, i);
    return alone;
  }

  BKMA_FN void extend(piece& run, T x, index /*i*/) const {
    pair->filter(run.from_rest, x);
    ++run.length;
  }

  BKMA_FN delays<T> advance(delays<T> z, const piece& run) const {
    BKMA_DETAIL_NO_UNROLL
    for (int level = 0; (run.length >> level) > 0; ++level) {
      if ((run.length >> level) % 2 == 1) z = pair->doublings[level](z);
    }
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) z.of[k] += run.from_rest.of[k];
    return z;
  }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    return {advance(first.from_rest, second), first.length + second.length};
  }

  BKMA_FN void finish(const delays<T>& z, line_info line) const {
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (!leaving[k / 2].empty()) leaving[k / 2][line.number()][k % 2] = z.of[k];
    }
  }

  const section_pair<T>* pair;
  line_table<const T> entering[2];
  line_table<T> leaving[2];
};

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const sosfilt& step) {
  lines.check_shapes(false);
  const dims& rows = step.sos.shape();
  if (rows.rank() != 2 || rows[0] < 1 || rows[1] != 6) {
    refuse("sos has shape ", to_string(rows), ", but must have shape (sections, 6)");
  }
  const int axis = lines.axis();
  const index length = lines.input().shape()[axis];
  const auto check_states = [&](const char* name, const dims& shape) {
    const dims expected = with_axis(with_extent(lines.input().shape(), axis, 2), 0, rows[0]);
    if (shape != expected)
      refuse(name, " has shape ", to_string(shape), ", but must have shape ", to_string(expected));
  };
  std::optional<view<const T>> zi;
  if (step.zi) {
    check_states("zi", step.zi->shape());
    zi = passes.read<T>("zi", *step.zi);
  }
  const auto* zf = std::get_if<view<T>>(&step.zf);
  if (zf == nullptr && step.zf.index() != 0) refuse("zf must have the lines' element type");
  if (zf != nullptr) {
    check_states("zf", zf->shape());
    passes.declare("zf", *zf);
    if (length == 0)
      passes.convert(zi ? *zi : broadcast("zi", passes.read<T>("zi", 0.0), zf->shape()), *zf);
  }

  const line_table<const T> sos(passes.read<T>("sos", step.sos), 1);
  const view<section_pair<T>> pairs = passes.table<section_pair<T>>({divide_up(rows[0], 2)});
  passes.prepare(pairs.size(), prepare_pair<T>{sos, rows[0], length, pairs.data()});
  for (index first = 0; first < rows[0]; first += 2) {
    filter_pair<T> op{entry(pairs, first / 2).data()};
    for (index k = first; k < lesser(first + 2, rows[0]); ++k) {
      if (zi) op.entering[k % 2] = {entry(*zi, k), axis};
      if (zf != nullptr) op.leaving[k % 2] = {entry(*zf, k), axis};
    }
    passes.add(first == 0 ? lines : output_in_place(lines), sweep_step(op, forward));
  }
}

BKMA_COMPILE(sosfilt, double);
BKMA_COMPILE(sosfilt, float);

}  // namespace bkma::detail
