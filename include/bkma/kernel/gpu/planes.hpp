// The schedule for steps along two axes: a group brings whole planes on chip, runs each step along
// its own axis there, and stores them.
#pragma once

#include <bkma/kernel/gpu/chip_tables.hpp>
#include <bkma/kernel/gpu/piece_mapper.hpp>
#include <bkma/kernel/gpu/plane_arguments.hpp>
#include <bkma/kernel/gpu/sweep_rows.hpp>

namespace bkma::detail::gpu {

/// Keeps a sweep from loading whole words, which at an odd pitch would collide in the banks.
template <class Line>
struct operands_by_element : operands_in_place<Line> {
  template <int Count>
  BKMA_DETAIL_GPU static bool start_words_at(int /*row*/) {
    return false;
  }
};

/// One thread's part in running steps on the planes that a group holds.
template <class Group, class T>
struct plane_steps {
  template <class Work>
  BKMA_DETAIL_GPU void run(const Work& work, const plane_lines& axis) {
    if constexpr (is_choice<Work>) {
      work.visit([&](const auto& chosen) BKMA_DETAIL_MAY_HOLD_BARRIERS { run(chosen, axis); });
    } else if constexpr (Work::kind == pattern::map) {
      map(work, axis);
    } else if constexpr (Work::kind == pattern::sweep) {
      sweep(work, axis);
      tables.pass_over(group, work);
    }
  }

  /// Each step prepares its line first, and only then waits for the tile or the step before.
  BKMA_DETAIL_GPU void await_values() const {
    group.wait_copies(0);
    group.barrier();
  }

  BKMA_DETAIL_GPU chip_line<T> values_of(int line, const plane_lines& axis) const {
    return {tile + axis.offset_of(line, plane_pitch), axis.point_pitch, 0};
  }

  template <class Work>
  BKMA_DETAIL_GPU void map(const Work& work, const plane_lines& axis) const {
    using mapper = piece_mapper<Work>;
    const int thread = afresh(group.thread());
    const int piece = axis.by_mapped_lines.quotient(thread);
    const int start = piece * axis.piece_points;
    const int count = planes * axis.in_plane;
    BKMA_DETAIL_NO_UNROLL
    for (int first = 0; first < count; first += axis.mapped_lines) {
      const int wanted = first + thread - piece * axis.mapped_lines;
      const int line = lesser(wanted, count - 1);
      auto prepared = work.program.prepare(axis.lines, first_plane * axis.in_plane + line, {});
      int points = wanted < count ? lesser(axis.piece_points, axis.length - start) : 0;
      if constexpr (Work::windowed && Work::fixed_offset) {
        if (!work.keeps_reach(work.offset(prepared))) {
          *broken_reach = 1;
          points = 0;
        }
      }
      if (first == 0) await_values();
      mapper mine{work, prepared, values_of(line, axis), axis.length, start, points};
      // A register that is set only on some paths would count as live throughout the kernel.
      typename mapper::piece results{};
      if (points > 0 && mine.map(results)) *broken_reach = 1;
      group.barrier();
      if (points > 0) mine.write(results);
    }
  }

  template <class Work>
  BKMA_DETAIL_GPU void sweep(const Work& work, const plane_lines& axis) const {
    using operands = operands_by_element<typename Work::line_type>;
    const tile_layout& layout = axis.sweeps;
    const int thread = afresh(group.thread());
    const int count = planes * axis.in_plane;
    seat place{};
    place.lane = layout.by_lines.quotient(thread);
    place.tile_column = thread - place.lane * layout.columns;
    BKMA_DETAIL_NO_UNROLL
    for (int first = 0; first < count; first += layout.columns) {
      place.active =
          first + place.tile_column < count && place.lane < (Work::combines ? layout.lanes : 1);
      const int line = lesser(first + place.tile_column, count - 1);
      const index number = first_plane * axis.in_plane + line;
      chip_tables<true>(tables).with_line(
          group, work.program.prepare(axis.lines, number, {}), work,
          [&](const typename Work::line_type& prepared) BKMA_DETAIL_MAY_HOLD_BARRIERS {
            await_values();
            chip_line<T> values = values_of(line, axis);
            row_sweeper<Group, Work, Work::combines, operands> sweeper(
                group, prepared, {{prepared, 0}}, layout, place, values, axis.length, Work::closed);
            if (!place.active) return;
            auto last = sweeper.sweep(sweeper.first_state(axis.lines, number),
                                      line_writer<T, T, int>{values.rows, values.pitch, false});
            if (place.lane == 0) work.finish(prepared, axis.lines, number, last);
          });
    }
  }

  const Group& group;
  T* tile;
  int plane_pitch;
  index first_plane;
  int planes;
  unsigned* broken_reach;
  chip_tables<true> tables;
};

/// A tile may have a multiprocessor to itself. So a group takes one tile after another, and each
/// thread starts to load the next as soon as it has stored its own share of the last.
template <class Types, class... Steps>
struct plane_kernel : plane_arguments {
  using T = typename Types::working;
  using Input = typename Types::input;
  static constexpr int max_threads = tuning::planes::most_threads;
  static constexpr bool avoids_spills = true;
  /// Both are constants, so that all of a share's accesses need one address.
  static constexpr int copiers = tuning::planes::copiers;
  static constexpr int share = tuning::planes::copied_share;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    start_loading_tables(group, std::index_sequence_for<Steps...>{});
    const index step = groups * planes_in_tile;
    BKMA_DETAIL_NO_UNROLL
    for (index first = group.id() * planes_in_tile; first < sizes.slabs; first += step) {
      start_load(group, first);
      plane_steps<Group, T> steps{group,
                                  tile_of(group),
                                  static_cast<int>(sizes.length) * pitch,
                                  first,
                                  planes_from(first),
                                  broken_reach,
                                  {table_layout, 0}};
      run_steps(steps, std::index_sequence_for<Steps...>{});
      if (first + step < sizes.slabs) prefetch(group, first + step);
      group.barrier();
      if (stores) store(group, first);
    }
  }

  /// They stay for all of a group's tiles, whose loads would push them out of the level 1 cache.
  template <class Group, std::size_t... K>
  BKMA_DETAIL_GPU void start_loading_tables(const Group& group,
                                            std::index_sequence<K...> /*places*/) const {
    chip_tables<true> tables(table_layout, 0);
    (tables.start_load(group, element<K>(operators), 0, axes[along_rows >> K & 1U].length), ...);
  }

  template <class Runner, std::size_t... K>
  BKMA_DETAIL_GPU void run_steps(Runner& steps, std::index_sequence<K...> /*places*/) const {
    (steps.run(element<K>(operators), axes[along_rows >> K & 1U]), ...);
  }

  template <class Group>
  BKMA_DETAIL_GPU static T* tile_of(const Group& group) {
    return reinterpret_cast<T*>(group.on_chip());
  }

  BKMA_DETAIL_GPU int planes_from(index first) const {
    return static_cast<int>(lesser<index>(planes_in_tile, sizes.slabs - first));
  }

  /// Calls visit(on chip, in the array, elements left in the row) for each of this thread's
  /// shares, which are the same in every tile. A share is a few elements of a row, `copiers` apart.
  template <class Stored, class Group, class Visit>
  BKMA_DETAIL_GPU void each_share(const Group& group, const folded_array& array, index first,
                                  const Visit& visit) const {
    const int thread = afresh(group.thread());
    const int row = thread / copiers;
    const auto columns = static_cast<int>(sizes.columns);
    const int copied_rows = group.size() / copiers;
    const int left =
        row < copied_rows ? planes_from(first) * static_cast<int>(sizes.length) - row : 0;
    if (left <= 0) return;
    Stored* stored = array.line<Stored>(first, 0) + row * array.strides.point;
    BKMA_DETAIL_NO_UNROLL
    for (int column = thread - row * copiers; column < columns; column += share * copiers) {
      take_steps(tile_of(group) + row * pitch + column, copied_rows * pitch, stored + column,
                 copied_rows * array.strides.point, left, copied_rows,
                 [&](T* chip, Stored* in_array) { visit(chip, in_array, columns - column); });
    }
  }

  /// All of a share's loads go out before its first store.
  template <class To, class From>
  BKMA_DETAIL_GPU static void copy_share(To* to, const From* from, int left) {
    element_run<From, share> held{};
    BKMA_UNROLL
    for (int k = 0; k < share; ++k) {
      if (k * copiers < left) held.values[k] = from[k * copiers];
    }
    BKMA_UNROLL
    for (int k = 0; k < share; ++k) {
      if (k * copiers < left) to[k * copiers] = convert<To>(held.values[k]);
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, index first) const {
    each_share<const Input>(group, input, first, [&](T* to, const Input* from, int left) {
      if constexpr (Group::asynchronous && std::is_same_v<T, Input> && sizeof(T) >= 4) {
        BKMA_UNROLL
        for (int k = 0; k < share; ++k) {
          if (k * copiers < left)
            group.template start_copy<1>(to + k * copiers, from + k * copiers);
        }
      } else {
        copy_share(to, from, left);
      }
    });
    group.commit_copies();
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& group, index first) const {
    const int place = group.thread() % copiers;
    each_share<const Input>(group, input, first, [&](T* /*to*/, const Input* from, int left) {
      if ((share - 1) * place < left) group.prefetch(from + (share - 1) * place, 0);
    });
  }

  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, index first) const {
    each_share<T>(group, output, first,
                  [](const T* from, T* to, int left) { copy_share(to, from, left); });
  }

  tuple<Steps...> operators;
};

}  // namespace bkma::detail::gpu
