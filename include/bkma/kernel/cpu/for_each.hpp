// A for_each on the CPU. A team is one thread, whose phases are SIMD loops.
#pragma once

#include <bkma/kernel/cpu/strip.hpp>
#include <bkma/kernel/cpu/task.hpp>
#include <bkma/kernel/team_work.hpp>

namespace bkma::detail::cpu {

template <int Bytes>
class solo_team {
 public:
  solo_team(const line_info& line, instruction_set simd, lookout& watch)
      : line_(line), simd_(simd), watch_(&watch) {}

  BKMA_DETAIL_INLINE const line_info& line() const { return line_; }
  BKMA_DETAIL_INLINE instruction_set detail_simd() const { return simd_; }

  template <class Body>
  BKMA_DETAIL_INLINE void loop(index count, const Body& body) const {
    for (index first = 0; first < count; first += longest_run) {
      const index last = lesser(first + longest_run, count);
      if (stops_before(last - first)) return;
      BKMA_DETAIL_INDEPENDENT
      for (index i = first; i < last; ++i) body(i);
    }
  }

  template <class Body>
  BKMA_DETAIL_INLINE void loop(index rows, index columns, const Body& body) const {
    for (index row = 0; row < rows; ++row) loop(columns, [&](index column) { body(row, column); });
  }

  template <class To, class From>
  BKMA_DETAIL_INLINE void copy(index rows, index count, const To& to, const From& from) const {
    if (rows == 0 || count == 0) return;
    for (index row = 0; row < rows;) row += copy_some(row, rows, count, to, from);
    // If the rows were one run of memory, the next item's are likely to follow them.
    const auto end = reinterpret_cast<index>(&from(rows - 1)[count - 1] + 1);
    const index bytes = end - reinterpret_cast<index>(&from(0)[0]);
    wanted_ = end;
    wanted_bytes_ = bytes == rows * count * index{sizeof(from(0)[0])} ? bytes : 0;
  }

  template <class T, int Held, class Body>
  BKMA_DETAIL_INLINE void strips(index rows, index points, strip_of<T, Held> /*kind*/,
                                 const Body& body) const {
    using strip = vector_strip<T, Bytes, Held>;
    const index share = wanted_bytes_ / greater<index>(1, rows * (points / strip::values::size));
    for (index row = 0; row < rows; ++row) {
      for (index first = 0; first < points; first += strip::values::size) {
        // What a strip costs is not known, so it counts as a fairly large one.
        if (stops_before(256 * strip::values::size)) return;
        prefetch(share);
        body(row, strip(first, points));
      }
    }
  }

  template <class Body>
  BKMA_DETAIL_INLINE void once(const Body& body) const {
    body();
  }

  /// Keeps several partial results, which the compiler may not do for floating point by itself.
  template <class V, class Term, class Combine>
  BKMA_DETAIL_INLINE V reduce(index count, V neutral, const Term& term,
                              const Combine& combine) const {
    V parts[] = {neutral, neutral, neutral, neutral, neutral, neutral, neutral, neutral};
    constexpr index ways = sizeof parts / sizeof(V);
    index i = 0;
    for (; i + ways <= count; i += ways) {
      for (index k = 0; k < ways; ++k) parts[k] = combine(parts[k], term(i + k));
    }
    V all = neutral;
    for (const V& part : parts) all = combine(all, part);
    for (; i < count; ++i) all = combine(all, term(i));
    return all;
  }

  template <class Term>
  BKMA_DETAIL_INLINE auto sum(index count, const Term& term) const {
    using V = std::remove_cvref_t<decltype(term(count))>;
    return reduce(count, V{}, term, [](const V& a, const V& b) -> V { return a + b; });
  }

  template <class V, class Term, class Combine, class Store>
  BKMA_DETAIL_INLINE V scan(index count, V neutral, const Term& term, const Combine& combine,
                            const Store& store) const {
    V carried = neutral;
    for (index first = 0; first < count; first += longest_run) {
      const index last = lesser(first + longest_run, count);
      if (stops_before(last - first)) break;
      for (index i = first; i < last; ++i) {
        carried = combine(carried, term(i));
        store(i, carried);
      }
    }
    return carried;
  }

 private:
  /// A longer loop is cut into runs, between which it can be interrupted.
  static constexpr index longest_run = index{1} << 20;

  BKMA_DETAIL_INLINE bool stops_before([[maybe_unused]] index operations) const {
#ifdef BKMA_DETAIL_DEVICE_PASS
    return false;
#else
    return watch_->stops_before(operations);
#endif
  }

  /// Copies one row, or as many strided ones as are evenly spaced, which can be transposed
  /// together. Returns how many.
  template <class To, class From>
  BKMA_DETAIL_INLINE index copy_some(index first, [[maybe_unused]] index last, index count,
                                     const To& to, const From& from) const {
    const auto target = to(first);
    const auto source = from(first);
    using V = std::remove_reference_t<decltype(target[0])>;
#ifndef BKMA_DETAIL_DEVICE_PASS
    if constexpr (std::is_same_v<V, std::remove_cvref_t<decltype(source[0])>>) {
      if (target.stride() == 1 && source.stride() == 1) {
        __builtin_memcpy(&target[0], &source[0], static_cast<std::size_t>(count) * sizeof(V));
        return 1;
      }
      if (first + 1 < last) {
        const block<V> targets{&target[0], &to(first + 1)[0] - &target[0], target.stride()};
        const block<const V> sources{&source[0], &from(first + 1)[0] - &source[0], source.stride()};
        index rows = 0;
        for (; first + rows < last; ++rows) {
          const auto next_to = to(first + rows);
          const auto next_from = from(first + rows);
          if (&next_to[0] != &targets.at(rows, 0) || next_to.stride() != target.stride() ||
              &next_from[0] != &sources.at(rows, 0) || next_from.stride() != source.stride())
            break;
        }
        copy_block(simd_, targets, sources, rows, count);
        return rows;
      }
    }
#endif
    loop(count, [&](index i) { target[i] = static_cast<V>(source[i]); });
    return 1;
  }

  BKMA_DETAIL_INLINE void prefetch([[maybe_unused]] index bytes) const {
#ifndef BKMA_DETAIL_DEVICE_PASS
    for (index k = 0; k < bytes; k += tuned::cache_line_bytes)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(wanted_ + k), 0, 2);
#endif
    wanted_ += bytes;
  }

  line_info line_;
  instruction_set simd_;
  [[maybe_unused]] lookout* watch_;
  /// Memory to ask for while the strips compute.
  mutable index wanted_ = 0;
  mutable index wanted_bytes_ = 0;
};

/// Lines that are contiguous in the output are worked on where they lie. Others are staged, unless
/// the plan has no room for that.
template <int Bytes, class Work>
void run_teams(const Work& work, const task& given, const worker& me) {
  using T = typename Work::element;
  const block<const T> input = given.input.as<const T>();
  const block<T> output = given.output.as<T>();
  const index length = me.lines.sizes.length;
  const bool staged = !std::is_same_v<T, no_element> && me.layout.results_at > me.layout.buffer_at;
  const block<T> values =
      staged ? block<T>{me.at<T>(me.layout.buffer_at), me.layout.pitch, 1} : output;
  if (staged) me.aim_at_next_task<T>(length, 2);
  const auto copy = [&](const block<T>& to, const block<const T>& from) {
    if constexpr (!std::is_same_v<T, no_element>) {
      if (to.data != from.data) copy_block(me.simd, to, from, given.lines, length, &me.ahead);
    }
  };
  copy(values, input);
  for (index l = 0; l < given.lines && !me.watch.stops_before(length); ++l) {
    const index number = given.first_line + l;
    solo_team<Bytes> team(info_of(me.lines, number), me.simd, me.watch);
    work.run(team, {&values.at(l, 0), length, values.point_stride}, me.lines, number,
             me.memory_of(l));
  }
  copy(output, values.readable());
}

}  // namespace bkma::detail::cpu
