// Combines narrow sliding windows in vectors: those of 2 points from those of 1, those of 4 from
// those of 2, and so on. That takes more operations than a `window_combiner` does, but none of them
// waits for its neighbour's.
#pragma once

#include <bkma/kernel/cpu/lane_values.hpp>
#include <bkma/kernel/cpu/task.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail::cpu {

template <class T, class Op>
class window_doubler {
  using summary = std::remove_cvref_t<decltype(std::declval<const Op&>().start())>;
  static constexpr index burst = 64 / lesser<index>(sizeof(T), 4);
  static constexpr index most_points =
      greater<index>(tuned::doubled_bytes / sizeof(summary) / burst, 1) * burst;
  using summaries = lane_values<summary, most_points + 2 * burst>;

 public:
  static bool suits(index width, index count) {
    return 2 * (width + burst) <= most_points && count >= burst;
  }

  /// No value is read after the result of a window that starts later has been written.
  static void run(const Op& op, index width, const T* values, T* results, index count,
                  prefetcher& ahead) {
    window_doubler doubler(op, width);
    for (index first = 0; first < count;) {
      index part = lesser(count - first, most_points + 1 - width);
      // The last part too needs a whole burst.
      if (within(count - first - part - 1, burst)) part -= burst;
      doubler.run_part(values + first, results + first, part, ahead);
      first += part;
    }
  }

 private:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): each part writes what it reads.
  window_doubler(const Op& op, index width) : op_(op), width_(width) {}

  void run_part(const T* values, T* results, index count, prefetcher& ahead) {
    const index points = count + width_ - 1;
    in_bursts(2 * burst, [&](index k) { spans_.store(points + k, op_.start()); });
    in_bursts(count, [&](index k) { windows_.store(k, op_.start()); });
    for (index next = 0; next < points; next += burst) {
      const index at = lesser(next, points - burst);
      // The results' memory comes in while the spans are doubled.
      __builtin_prefetch(results + lesser(at, count - 1), 1, 2);
      if (burst * sizeof(T) > 64)
        __builtin_prefetch(results + lesser(at + burst / 2, count - 1), 1, 2);
      in_bursts(burst, [&](index k) { spans_.store(at + k, op_.summarise(values[at + k])); });
    }
    // Each bit of the width adds a span of that many points to every window.
    index covered = 0;
    for (index span = 1; 2 * span <= width_; span *= 2) {
      if ((width_ & span) != 0) {
        in_bursts(count, [&](index k) { windows_.store(k, joined(windows_, k, k + covered)); });
        covered += span;
      }
      in_bursts(points + 1 - 2 * span,
                [&](index k) { spans_.store(k, joined(spans_, k, k + span)); });
    }
    for (index next = 0; next < count; next += burst) {
      const index at = lesser(next, count - burst);
      uninitialised<T, burst> fresh;
      in_bursts(burst, [&](index k) {
        fresh.values[k] = static_cast<T>(op_.finish(joined(windows_, at + k, at + k + covered)));
      });
      copy_run(results + at, fresh.values, burst);
      ahead.keep_up(2 * burst * index{sizeof(T)});
    }
  }

  summary joined(const summaries& firsts, index first, index span) const {
    summary one;
    summary other;
    firsts.load(first, one);
    spans_.load(span, other);
    return op_.combine(one, other);
  }

  /// Goes on to the end of the last burst.
  template <class Body>
  static void in_bursts(index count, const Body& body) {
    BKMA_DETAIL_SCALAR
    for (index first = 0; first < count; first += burst) {
      BKMA_DETAIL_SIMD
      for (index k = 0; k < burst; ++k) body(first + k);
    }
  }

  /// A copy, which no store to the results can change.
  const Op op_;
  index width_;
  alignas(64) summaries spans_;
  alignas(64) summaries windows_;
};

}  // namespace bkma::detail::cpu
BKMA_DETAIL_END_OPERATOR_CALLS
