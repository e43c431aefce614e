// A for_each on the CPU. A team is one thread, whose phases are SIMD loops.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/schedule/cpu/task.hpp>

namespace bkma::detail::cpu {

class solo_team {
 public:
  explicit solo_team(const line_info& line) : line_(line) {}

  BKMA_DETAIL_INLINE const line_info& line() const { return line_; }

  template <class Body>
  BKMA_DETAIL_INLINE void loop(index count, const Body& body) const {
    BKMA_DETAIL_INDEPENDENT
    for (index i = 0; i < count; ++i) body(i);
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
    for (index i = 0; i < count; ++i) {
      carried = combine(carried, term(i));
      store(i, carried);
    }
    return carried;
  }

 private:
  line_info line_;
};

/// Lines that are contiguous in the output are worked on where they lie. Others are staged, unless
/// the plan has no room for that.
template <class Work, class T>
void run_teams(const Work& work, const task<T>& job, const worker<T>& me) {
  const index length = me.lines.sizes.length;
  const bool staged = me.layout.results_at > me.layout.buffer_at;
  const block<T> values =
      staged ? block<T>{me.template at<T>(me.layout.buffer_at), me.layout.pitch, 1} : job.output;
  prefetcher ahead = staged ? me.next_task(length) : prefetcher();
  if (values.data != job.input.data)
    copy_block(me.simd, values, job.input, job.lines, length, &ahead);
  for (index l = 0; l < job.lines; ++l) {
    const index number = job.first_line + l;
    solo_team team({me.lines.numbering, length, number});
    work.run(team, {&values.at(l, 0), length, values.point_stride}, number,
             me.template at<std::byte>(me.layout.scratch_at));
  }
  if (staged) copy_block(me.simd, job.output, values.readable(), job.lines, length, &ahead);
}

}  // namespace bkma::detail::cpu
