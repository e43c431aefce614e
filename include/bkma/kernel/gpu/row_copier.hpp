// Moves the rows of a tile between an array and the chip, converting them if the types differ.
#pragma once

#include <bkma/kernel/gpu/group_memory.hpp>
#include <bkma/kernel/gpu/tile.hpp>
#include <bkma/kernel/gpu/words.hpp>

namespace bkma::detail::gpu {

/// One thread's share of copying rows between an array and a tile.
template <class Stored, class T>
class row_copier {
  using value = std::remove_const_t<Stored>;
  // GCC's offload returns no type that has static data.
  BKMA_DETAIL_GPU static constexpr int wide() { return wide_count(sizeof(T)); }
  BKMA_DETAIL_GPU static constexpr bool same_type() { return std::is_same_v<value, T>; }
  BKMA_DETAIL_GPU static constexpr bool may_be_ragged() { return same_type() && wide() > 1; }

 public:
  /// `first` is point 0 of the tile's first line. Its slabs must be evenly spaced.
  BKMA_DETAIL_GPU row_copier(Stored* array, Stored* first, const copy_pattern& how, int thread,
                             const tile_origin& origin)
      : how_(how),
        array_(array),
        first_(first),
        slabs_(how.joins_slabs ? 1 : origin.slabs),
        columns_(how.joins_slabs ? origin.slabs * origin.columns : origin.columns) {
    const int slab = how.by_copiers.quotient(thread);
    const int in_slab = thread - slab * how.lanes * how.places;
    lane_ = how.by_places.quotient(in_slab);
    place_ = (in_slab - lane_ * how.places) * (how.unit == copy_unit::element ? 1 : wide());
    slabs_left_ = slab < how.slabs ? (how.steps == copy_steps::slabs ? 1 : slabs_) - slab : 0;
    on_chip_ = slab * how.slab_pitch + lane_ * how.step_pitch + place_;
    in_array_ = slab * how.slab_stride + lane_ * how.step_stride + place_ * how.column_stride;
  }

  BKMA_DETAIL_GPU row_copier(const folded_array& array, const copy_pattern& how, int thread,
                             const tile_origin& origin)
      : row_copier(static_cast<Stored*>(array.data), array.line<Stored>(origin.slab, origin.column),
                   how, thread, origin) {
    if (how.evenly_spaced) return;
    in_array_ += array.strides.slab(origin.slab + how.by_copiers.quotient(thread)) -
                 array.strides.slab(origin.slab);
  }

  /// How far past the start of a word on chip the rows from point `first` on must begin.
  BKMA_DETAIL_GPU int phase(index first) const {
    return is_ragged() ? phase_of<wide()>(first_ + first * how_.row_stride) : 0;
  }

  /// Starts copying `rows` rows, from point `first` of the array on, to `chip`. Ragged runs bring
  /// the rest of their first and last words with them.
  template <bool MayBeAligned = true, class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, T* chip, index first, int rows) const {
    if constexpr (may_be_ragged()) {
      if (Group::asynchronous && how_.is_one_run)
        return start_loading_run(group, chip, first_ + first * how_.row_stride, rows * columns_);
      if (is_ragged()) return walk_ragged<true>(group, chip, first, rows);
    }
    if constexpr (MayBeAligned && wide() > 1) {
      if (how_.unit == copy_unit::word) return start_load_by<wide()>(group, chip, first, rows);
    }
    start_load_by<1>(group, chip, first, rows);
  }

  /// For all threads of the group.
  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, T* chip, index first, int rows) const {
    if constexpr (may_be_ragged()) {
      if (is_ragged()) {
        walk_ragged<false>(group, chip, first, rows);
        return store_edges(group, chip, first_ + first * how_.row_stride, rows * columns_);
      }
    }
    if (how_.unit == copy_unit::word) {
      walk(chip, first, rows, [&](T* from, Stored* to) { store_word(group, to, from); });
    } else {
      walk_in_batches<tuned::loads_in_flight>(
          chip, first, rows, [](T* from, Stored*) { return *from; },
          [](T*, Stored* to, const T& held) { *to = convert<Stored>(held); });
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& group, index first, int rows) const {
    if (how_.unit == copy_unit::element) return;
    walk(reinterpret_cast<T*>(group.on_chip()), first, rows,
         [&](T*, Stored* from) { group.prefetch(from, 0); });
  }

 private:
  BKMA_DETAIL_GPU bool is_ragged() const {
    return may_be_ragged() && how_.unit == copy_unit::ragged_word;
  }

  /// Whether a word reaches past the array's last element. A card reads such a word safely, but its
  /// memory checker reports the load, even one that takes only the bytes inside the array.
  BKMA_DETAIL_GPU bool passes_end(Stored* word) const { return word - array_ + wide() > how_.end; }

  BKMA_DETAIL_GPU static void load_elements(T* to, Stored* from, int count) {
    BKMA_DETAIL_NO_UNROLL
    for (int k = 0; k < count; ++k) to[k] = from[k];
  }

  /// For a word of which a run has only the first `count` elements.
  template <class Group>
  BKMA_DETAIL_GPU void start_loading_last(const Group& group, T* to, Stored* from,
                                          int count) const {
    if (passes_end(from)) return load_elements(to, from, count);
    group.template start_copy<wide()>(to, from);
  }

  /// A thread has few words to copy, so finding them by the general pattern would take most of its
  /// instructions.
  template <class Group>
  BKMA_DETAIL_GPU void start_loading_run(const Group& group, T* chip, Stored* stored,
                                         int length) const {
    const int lead = phase_of<wide()>(stored);
    const int whole = (length + lead) / wide() * wide();
    const int mine = group.thread() * wide();
    const int step = group.size() * wide();
    chip -= lead;
    stored -= lead;
    gpu::take_steps(chip + mine, step, stored + mine, step, whole - mine, step,
                    [&](T* to, Stored* from) { group.template start_copy<wide()>(to, from); });
    if (mine == 0 && whole < length + lead)
      start_loading_last(group, chip + whole, stored + whole, length + lead - whole);
  }

  template <class Group>
  BKMA_DETAIL_GPU static void store_word([[maybe_unused]] const Group& group, Stored* to,
                                         const T* from) {
    if constexpr (same_type()) {
      group.template copy<wide()>(to, from);
    } else {
      element_run<T, wide()> held = *reinterpret_cast<const element_run<T, wide()>*>(from);
      store_converted<wide()>(to, held.values);
    }
  }

  /// The elements before each slab's first whole word, and after its last.
  template <class Group>
  BKMA_DETAIL_GPU void store_edges(const Group& group, const T* chip, Stored* array,
                                   int length) const {
    BKMA_DETAIL_NO_UNROLL
    for (int edge = group.thread(); edge < slabs_ * 2 * wide(); edge += group.size()) {
      const int slab = edge / (2 * wide());
      Stored* run = array + slab * how_.slab_stride;
      const int head = lesser((wide() - phase_of<wide()>(run)) % wide(), length);
      const bool in_head = edge % (2 * wide()) < wide();
      const int k = edge % wide() + (in_head ? 0 : length - (length - head) % wide());
      if (k < (in_head ? head : length)) run[k] = chip[slab * how_.slab_pitch + k];
    }
  }

  template <int Count, class Group>
  BKMA_DETAIL_GPU void start_load_by([[maybe_unused]] const Group& group, T* chip, index first,
                                     int rows) const {
    if constexpr (Group::asynchronous && same_type() && Count * sizeof(T) >= 4) {
      walk(chip, first, rows,
           [&](T* to, Stored* from) { group.template start_copy<Count>(to, from); });
    } else {
      // These copies pass through registers, where several can wait at once.
      using unconverted = std::conditional_t<Count == 1, T, group_memory::wide_value>;
      using loaded = std::conditional_t<same_type(), unconverted, element_run<value, Count>>;
      constexpr int in_flight = sizeof(loaded) > tuned::wide_bytes ? 1
                                : sizeof(Stored) < sizeof(T)       ? 2 * tuned::loads_in_flight
                                                                   : tuned::loads_in_flight;
      walk_in_batches<in_flight>(
          chip, first, rows,
          [](T*, Stored* from) { return loaded(*reinterpret_cast<const loaded*>(from)); },
          [](T* to, Stored*, const loaded& held) {
            if constexpr (same_type()) {
              *reinterpret_cast<loaded*>(to) = held;
            } else {
              store_converted<Count>(to, held.values);
            }
          });
    }
  }

  BKMA_DETAIL_GPU int run_length(int rows) const {
    return how_.steps == copy_steps::rows ? columns_ : rows * columns_;
  }

  /// How many steps hold this many rows. A long run's last word is counted if it is whole.
  BKMA_DETAIL_GPU int steps_for(int rows) const {
    if (how_.steps == copy_steps::words) return run_length(rows) / wide();
    return how_.steps == copy_steps::rows ? rows : slabs_;
  }

  /// Of this thread's place.
  BKMA_DETAIL_GPU int steps_left(int rows) const {
    return place_ < run_length(rows) ? steps_for(rows) - lane_ : 0;
  }

  /// Copies every `every`-th of `left` steps.
  template <class Copy>
  BKMA_DETAIL_GPU void take_steps(T* chip, Stored* stored, int left, int every,
                                  const Copy& copy) const {
    gpu::take_steps(chip, every * how_.step_pitch, stored, every * how_.step_stride, left, every,
                    copy);
  }

  template <class Copy>
  BKMA_DETAIL_GPU void walk(T* chip, index first, int rows, const Copy& copy) const {
    const int left = steps_left(rows);
    each_slab(first, [&](int on_chip, index in_array) {
      take_steps(chip + on_chip, first_ + in_array, left, how_.lanes, copy);
    });
  }

  template <int Batch, class Load, class Use>
  BKMA_DETAIL_GPU void walk_in_batches(T* chip, index first, int rows, const Load& load,
                                       const Use& use) const {
    const int left = steps_left(rows);
    each_slab(first, [&](int on_chip, index in_array) {
      auto in_tile = [&](int step) { return chip + on_chip + step * how_.step_pitch; };
      auto stored = [&](int step) { return first_ + in_array + step * how_.step_stride; };
      load_then_use<Batch>(
          0, left, how_.lanes, [&](int step) { return load(in_tile(step), stored(step)); },
          [&](int step, const auto& held) { use(in_tile(step), stored(step), held); });
    });
  }

  /// Only loads take the words that a run does not fill. In one turn, all of a thread's runs start
  /// alike.
  template <bool Loads, class Group>
  BKMA_DETAIL_GPU void walk_ragged(const Group& group, T* chip, index first, int rows) const {
    const int length = run_length(rows);
    const int every = how_.lanes * how_.turns;
    each_slab(first, [&](int on_chip, index in_array) {
      BKMA_DETAIL_NO_UNROLL
      for (int skipped = 0; skipped < every; skipped += how_.lanes) {
        Stored* stored = first_ + in_array + skipped * how_.step_stride;
        const int lead = phase_of<wide()>(stored);
        T* word = chip + on_chip + skipped * how_.step_pitch - lead;
        stored -= lead;
        const int count = lesser(length + lead - place_, wide());
        int left = steps_for(rows) - lane_ - skipped;
        if (how_.steps == copy_steps::words) {
          const int whole = (length + lead) / wide() * wide();
          left = whole / wide() - lane_;
          if (Loads && lane_ == 0 && whole < length + lead)
            start_loading_last(group, word + whole, stored + whole, length + lead - whole);
          if (!Loads && lane_ == 0 && lead > 0) {
            word += every * wide();
            stored += every * wide();
            left -= every;
          }
        } else if (Loads ? count <= 0 : count < wide() || place_ < lead) {
          left = 0;
        } else if (Loads && passes_end(stored + greater<index>((left - 1) * how_.step_stride, 0))) {
          BKMA_DETAIL_NO_UNROLL
          for (; left > 0; left -= every) {
            load_elements(word, stored, count);
            word += every * how_.step_pitch;
            stored += every * how_.step_stride;
          }
        }
        take_steps(word, stored, left, every, [&](T* in_tile, Stored* in_memory) {
          if constexpr (Loads) {
            group.template start_copy<wide()>(in_tile, in_memory);
          } else {
            group.template copy<wide()>(in_memory, in_tile);
          }
        });
      }
    });
  }

  /// Calls visit(offset on chip, offset in the array) for this thread's first element of each slab.
  template <class Visit>
  BKMA_DETAIL_GPU void each_slab(index first, const Visit& visit) const {
    index in_array = in_array_ + first * how_.row_stride;
    int on_chip = on_chip_;
    BKMA_DETAIL_NO_UNROLL
    for (int left = slabs_left_; left > 0; left -= how_.slabs) {
      visit(on_chip, in_array);
      on_chip += how_.slabs * how_.slab_pitch;
      in_array += how_.slabs * how_.slab_stride;
    }
  }

  const copy_pattern& how_;
  Stored* array_;
  Stored* first_;
  index in_array_;
  int slabs_;
  int columns_;
  int on_chip_;
  int lane_;
  /// Elements from the start of a step.
  int place_;
  int slabs_left_;
};

}  // namespace bkma::detail::gpu
