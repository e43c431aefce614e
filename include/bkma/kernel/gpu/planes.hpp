// The schedule for steps along two axes: a group brings whole planes on chip, runs each step along
// its own axis there, and stores them.
#pragma once

#include <bkma/kernel/gpu/chip_tables.hpp>
#include <bkma/kernel/gpu/piece_mapper.hpp>
#include <bkma/kernel/gpu/plane_copier.hpp>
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
    return {tile + axis.offset_of(line), axis.point_pitch, 0};
  }

  template <class Work>
  BKMA_DETAIL_GPU void map(const Work& work, const plane_lines& axis) const {
    using mapper = piece_mapper<Work>;
    const int thread = afresh(group.thread());
    const int piece = axis.by_mapped_lines.quotient(thread);
    const int start = piece * axis.piece_points;
    const index first_plane = given.first_plane(group.id(), tiles_done);
    const int count = given.planes_from(first_plane) * axis.in_plane;
    BKMA_DETAIL_NO_UNROLL
    for (int first = 0; first < count; first += axis.mapped_lines) {
      const int wanted = first + thread - piece * axis.mapped_lines;
      const int line = lesser(wanted, count - 1);
      auto prepared = work.program.prepare(axis.lines, first_plane * axis.in_plane + line, {});
      int points = wanted < count ? lesser(axis.piece_points, axis.length - start) : 0;
      if constexpr (Work::windowed && Work::fixed_offset) {
        if (!work.keeps_reach(work.offset(prepared))) {
          *given.broken_reach = 1;
          points = 0;
        }
      }
      if (first == 0) await_values();
      mapper mine{work, prepared, values_of(line, axis), axis.length, start, points};
      // A register that is set only on some paths would count as live throughout the kernel.
      typename mapper::piece results{};
      if (points > 0 && mine.map(results)) *given.broken_reach = 1;
      group.barrier();
      if (points > 0) mine.write(results);
    }
  }

  template <class Work>
  BKMA_DETAIL_GPU void sweep(const Work& work, const plane_lines& axis) const {
    using operands = operands_by_element<typename Work::line_type>;
    const tile_layout& layout = axis.sweeps;
    const int thread = afresh(group.thread());
    const index first_plane = given.first_plane(group.id(), tiles_done);
    const int count = given.planes_from(first_plane) * axis.in_plane;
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
  const plane_arguments& given;
  T* tile;
  int tiles_done;
  chip_tables<true> tables;
};

/// A tile may have a multiprocessor to itself. So a group takes one tile after another, and loads
/// each while it stores the one before.
template <class Types, class... Steps>
struct plane_kernel : plane_arguments {
  using T = typename Types::working;
  using Input = typename Types::input;
  static constexpr int max_threads = tuning::planes::most_threads;
  static constexpr bool avoids_spills = true;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    start_loading_tables(group, std::index_sequence_for<Steps...>{});
    const plane_copier<Group, T, Input> copier{group, *this};
    // Only `done` is kept from step to step, and the rest is found from it: a map needs the
    // registers.
    BKMA_DETAIL_NO_UNROLL
    for (int done = 0;; ++done) {
      const index first = first_plane(group.id(), done);
      copier.swap_tiles(stores ? first_plane(group.id(), done - 1) : -1, first);
      if (first >= sizes.slabs) return;
      plane_steps<Group, T> steps{group, *this, copier.tile(), done, {table_layout, 0}};
      const auto prefetch = [&] { copier.prefetch(first_plane(group.id(), done + 1)); };
      run_steps(steps, prefetch, std::index_sequence_for<Steps...>{});
      group.barrier();
    }
  }

  /// They stay for all of a group's tiles, whose loads would push them out of the level 1 cache.
  template <class Group, std::size_t... K>
  BKMA_DETAIL_GPU void start_loading_tables(const Group& group,
                                            std::index_sequence<K...> /*places*/) const {
    chip_tables<true> tables(table_layout, 0);
    (tables.start_load(group, element<K>(operators), 0, axes[along_rows >> K & 1U].length), ...);
  }

  /// A prefetch before the last step has time to arrive. An earlier one would compete with the
  /// stores of the tile before, which are still on their way.
  template <class Runner, class Prefetch, std::size_t... K>
  BKMA_DETAIL_GPU void run_steps(Runner& steps, const Prefetch& prefetch,
                                 std::index_sequence<K...> /*places*/) const {
    const auto run = [&](const auto& step, std::size_t place) BKMA_DETAIL_MAY_HOLD_BARRIERS {
      if (place + 1 == sizeof...(K)) prefetch();
      if ((filled >> place & 1U) != 0) steps.run(step, axes[along_rows >> place & 1U]);
    };
    (run(element<K>(operators), K), ...);
  }

  tuple<Steps...> operators;
};

}  // namespace bkma::detail::gpu
