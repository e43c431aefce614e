// Lines that each have their own banded matrix. A member of a team walks each line, a chunk of rows
// at a time. The way down keeps only the elimination's window at the start of each chunk, and the
// way back eliminates the chunk again from there. That moves no more memory than storing the
// factors would, and takes a small part of the room.
#include "../common/reshape.hpp"
#include "band_elimination.hpp"

namespace bkma::detail {
namespace {

/// Matrices that are not periodic and no wider than this keep their window in registers.
constexpr int small_band = 2;

/// `Small` matrices are copied to scratch before they are eliminated. Others are read where they
/// lie.
template <class T, bool Small>
struct solve_band_lines {
  static constexpr int registers = 168;
  /// Rows of scratch on each side of a chunk's own, for the columns that its rows reach.
  static constexpr int margin = Small ? small_band : 0;

  /// Some steps of the elimination of neighbouring lines.
  struct part {
    index item;
    index first_line;
    int lines;
    index number;
    index begin;
    int steps;
    /// Each line has `line_pitch` values: a plane for each column of the window and one for the
    /// right-hand side, then the unknowns after the chunk, and then any window that is not small.
    T* held;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> held) const {
    for (index first = item * cut.width; first < count; first += cut.items * cut.width) {
      const auto part_at = [&](index number) {
        const index begin = number * cut.chunk;
        return part{item,    first, static_cast<int>(lesser(cut.width, count - first)),
                    number,  begin, static_cast<int>(lesser(cut.chunk, all_steps() - begin)),
                    &held[0]};
      };
      // The last chunk's two turns are one.
      for (index turn = 0; turn < 2 * chunks - 1; ++turn) {
        part own = part_at(turn < chunks ? turn : 2 * chunks - 2 - turn);
        const bool returns = turn >= chunks - 1;
        if constexpr (Small) load(team, own);
        team.loop(own.lines,
                  [&](index k) { work_on(own, static_cast<int>(k), turn < chunks, returns); });
        if constexpr (Small) {
          if (returns) store(team, own);
        }
      }
    }
  }

  BKMA_FN index all_steps() const { return layout.size + shape.lower; }
  BKMA_FN int width() const { return Small ? 2 * small_band + 1 : shape.width; }

  /// Points at the chunk's first row.
  BKMA_FN T* plane(const part& own, int k, int number) const {
    return own.held + k * line_pitch + number * plane_pitch + margin;
  }

  /// An entry lies in scratch as it does in storage, by its column unless that is transposed.
  BKMA_FN T* entries(const part& own, int k, int column) const {
    return plane(own, k, column) + (Small && !layout.transposed ? column - small_band : 0);
  }

  BKMA_FN void load(auto& team, const part& own) const {
    const auto first = greater<index>(own.begin - margin, 0);
    const index points = lesser(own.begin + own.steps + margin, layout.size) - first;
    const int diagonals = layout.lower + layout.upper + 1;
    // Rows of the copy go through the lines first, since those may be neighbours in memory.
    team.copy((diagonals + 1) * own.lines, points,
              [&](index r) {
                const int term = static_cast<int>(r) / own.lines;
                const int number = term < diagonals ? small_band - layout.lower + term : width();
                return span<T>(
                    plane(own, static_cast<int>(r) % own.lines, number) + (first - own.begin),
                    points, 1);
              },
              [&](index r) {
                const int term = static_cast<int>(r) / own.lines;
                span<const T> line =
                    arrays[term < diagonals][own.first_line + static_cast<int>(r) % own.lines];
                const index apart = term < diagonals ? layout.diagonal_at(term - layout.lower) : 0;
                return span<const T>(&line[first] + apart, points, line.stride());
              });
  }

  BKMA_FN void store(auto& team, const part& own) const {
    const auto points = greater<index>(lesser<index>(own.steps, layout.size - own.begin), 0);
    team.copy(
        own.lines, points,
        [&](index k) {
          span<T> line = solution[own.first_line + k];
          return span<T>(&line[own.begin], points, line.stride());
        },
        [&](index k) {
          return span<const T>(plane(own, static_cast<int>(k), width()), points, 1);
        });
  }

  BKMA_FN void work_on(const part& own, int k, bool is_first_turn, bool returns) const {
    T* later = plane(own, k, width() + 1) - margin;
    if constexpr (Small) {
      small_window<T, small_band> window;
      eliminate(window, own, k, is_first_turn);
      if (!returns) return;
      T unknowns[2 * small_band];
      for (int c = 0; c < 2 * small_band; ++c) unknowns[c] = is_first_turn ? 0 : later[c];
      substitute(unknowns, own, k);
      for (int c = 0; c < 2 * small_band; ++c) later[c] = unknowns[c];
    } else {
      window_in_memory<T> window{later + width(), shape};
      eliminate(window, own, k, is_first_turn);
      for (int c = 0; is_first_turn && c < width(); ++c) later[c] = 0;
      if (returns) substitute(later, own, k);
    }
  }

  /// Calls use(a value of the window, its copy for the start of a chunk).
  template <class Window, class Use>
  BKMA_FN void with_saved(Window& window, const part& own, int k, index chunk,
                          const Use& use) const {
    T* copy = saved + (own.item * (chunks - 1) + chunk - 1) * shape.values() * cut.width + k;
    for (int r = 0; r < window.lower() + 2; ++r) {
      // The row that is about to join is all 0.
      for (int c = 0; r != window.lower() && c <= window.width(); ++c, copy += cut.width)
        use(window(r, c), *copy);
    }
  }

  /// Leaves the pivot row of each step where that step's own row was.
  template <class Window>
  BKMA_FN void eliminate(Window& window, const part& own, int k, bool is_first_turn) const {
    for (int r = 0; r < window.lower() + 2; ++r) {
      for (int c = 0; c <= window.width(); ++c) window(r, c) = 0;
    }
    if (own.number > 0)
      with_saved(window, own, k, own.number, [](T& value, T& copy) { value = copy; });
    const index line = own.first_line + k;
    T* right = plane(own, k, width());
    index singular = -1;
    for (int step = 0; step < own.steps; ++step, slide(window)) {
      const index j = own.begin + step;
      if constexpr (Small) {
        for (int c = 0; j < layout.size && c < width(); ++c)
          window(small_band, c) = layout.has(j, c - small_band) ? entries(own, k, c)[step] : 0;
        window(small_band, width()) = j < layout.size ? right[step] : 0;
      } else if (j < layout.size) {
        admit_row(window, layout, arrays[1][line], j);
        window(shape.lower, width()) = arrays[0][line][place_in_order(layout, j)];
      }
      balance_last_row<T>(window);
      if (j < window.lower()) continue;
      if (eliminate_first(window, pivots).is_lost && singular < 0) singular = j - window.lower();
      for (int c = 1; c < width(); ++c) entries(own, k, c)[step] = window(0, c);
      right[step] = window(0, width());
    }
    if (!is_first_turn) return;
    if (own.number + 1 < chunks)
      with_saved(window, own, k, own.number + 1, [](T& value, T& copy) { copy = value; });
    if (!singular_rows.empty() &&
        (own.number == 0 || (singular >= 0 && singular_rows[line][0] < 0)))
      singular_rows[line][0] = singular < 0 ? -1 : place_in_order(layout, singular);
  }

  /// `later` holds the unknowns after that of the step. Each step gives out the unknown of its own
  /// row, which was found earlier, so that no chunk overwrites the right-hand side of another.
  BKMA_FN void substitute(T* later, const part& own, int k) const {
    const int lower = Small ? small_band : shape.lower;
    T* right = plane(own, k, width());
    for (int step = own.steps - 1; step >= 0; --step) {
      const index j = own.begin + step;
      T sum = j < lower ? 0 : right[step];
      for (int c = width() - 1; j >= lower && c > 0; --c)
        sum -= entries(own, k, c)[step] * later[c - 1];
      right[step] = later[lower - 1];
      if (!Small && j < layout.size)
        solution[own.first_line + k][place_in_order(layout, j)] = right[step];
      for (int c = width() - 2; c > 0; --c) later[c] = later[c - 1];
      later[0] = sum;
    }
  }

  void for_each_address(auto& visit) const { visit(arrays[0], arrays[1], solution); }

  band_layout layout;
  window_shape shape;
  /// The right-hand sides, and the first stored diagonal.
  line_table<const T> arrays[2];
  line_table<T> solution;
  line_table<index> singular_rows;
  index count;
  walk_cut cut;
  index chunks;
  int plane_pitch;
  index line_pitch;
  T* saved;
  team_size members{cut.width};
  pivot_test<T> pivots{layout.size};
};

template <bool Small, class T>
void add_walk(recipe& passes, const line_set<T>& lines, const band_layout& layout,
              const view<const T>& stored, const std::optional<view<index>>& singular_rows) {
  using solver = solve_band_lines<T, Small>;
  const window_shape shape =
      Small ? window_shape{small_band, 2 * small_band + 1} : window_for(layout);
  const lines_in_memory_order order(lines.output(), lines.axis());
  const index count = lines.output().size() / layout.size;
  const index steps = layout.size + shape.lower;
  const index bytes = sizeof(T);
  const walk_cut cut = passes.cut(walk_items{count, steps, order.columns(), bytes,
                                             (shape.width + 1) * bytes, shape.values() * bytes});
  const index chunks = divide_up(steps, cut.chunk);
  const index plane_pitch = cut.chunk + 2 * solver::margin;
  // An odd pitch keeps neighbouring members in different banks.
  const index line_pitch =
      ((shape.width + 1) * plane_pitch + shape.width + (Small ? 0 : shape.values())) | 1;
  const solver op{layout,
                  shape,
                  {order.table(lines.input()), order.table(stored)},
                  order.table(lines.output()),
                  singular_rows ? order.table(*singular_rows) : line_table<index>(),
                  count,
                  cut,
                  chunks,
                  static_cast<int>(plane_pitch),
                  line_pitch,
                  passes.table<T>({cut.items, chunks - 1, shape.values(), cut.width}).data()};
  passes.add(items(cut.items), minor_step(op, scratch<T>(cut.width * line_pitch)));
}

}  // namespace

template <class T>
void add_band_solve_per_line(recipe& passes, const line_set<T>& lines, const band_layout& layout,
                             const view<const T>& stored,
                             const std::optional<view<index>>& singular_rows) {
  if (!layout.periodic && greater(layout.lower, layout.upper) <= small_band)
    return add_walk<true>(passes, lines, layout, stored, singular_rows);
  add_walk<false>(passes, lines, layout, stored, singular_rows);
}

template void add_band_solve_per_line(recipe&, const line_set<double>&, const band_layout&,
                                      const view<const double>&, const std::optional<view<index>>&);
template void add_band_solve_per_line(recipe&, const line_set<float>&, const band_layout&,
                                      const view<const float>&, const std::optional<view<index>>&);

}  // namespace bkma::detail
