// The team of a for_each on a GPU: one thread, one sub-group, or the whole group.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/schedule/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// Which of the group's teams a thread is in. The plan counts on the widest sub-group; where the
/// kernel has narrower ones, its teams are narrower too, and the threads past them have none.
struct team_seat {
  template <class Group>
  BKMA_DETAIL_GPU team_seat(const Group& group, int planned_size)
      : size(planned_size == group.size() ? planned_size
                                          : lesser(planned_size, group.subgroup_size())),
        number(group.thread() / size),
        teams(group.size() / planned_size) {}

  BKMA_DETAIL_GPU bool idle() const { return number >= teams; }

  int size;
  int number;
  int teams;
};

/// Each phase opens and closes with a barrier, so the code between phases may read what it likes.
template <class Group>
class team {
 public:
  BKMA_DETAIL_GPU team(const Group& group, int size, std::byte* exchange, const line_info& line)
      : group_(group),
        size_(size),
        member_(size == 1 ? 0 : (size == group.size() ? group.thread() : lane())),
        exchange_(exchange),
        line_(line) {}

  BKMA_DETAIL_GPU const line_info& line() const { return line_; }

  template <class Body>
  BKMA_DETAIL_GPU void loop(index count, const Body& body) const {
    barrier();
    for (index i = member_; i < count; i += size_) body(i);
    barrier();
  }

  template <class Body>
  BKMA_DETAIL_GPU void once(const Body& body) const {
    loop(1, [&](index) { body(); });
  }

  template <class V, class Term, class Combine>
  BKMA_DETAIL_GPU V reduce(index count, V neutral, const Term& term, const Combine& combine) const {
    V mine = neutral;
    barrier();
    load_then_use(index{member_}, count, index{size_}, term,
                  [&](index, const V& value) { mine = combine(mine, value); });
    if (size_ == 1) return mine;
    for (int distance = group_.subgroup_size() / 2; distance > 0; distance /= 2) {
      mine = combine(mine, group_.shuffle(mine, lane() ^ distance));
    }
    V all = neutral;
    across_subgroups(mine, 0, [&](int, const V& part) { all = combine(all, part); });
    barrier();
    return all;
  }

  template <class Term>
  BKMA_DETAIL_GPU auto sum(index count, const Term& term) const {
    using V = std::remove_cvref_t<decltype(term(count))>;
    return reduce(count, V{}, term, [](const V& a, const V& b) -> V { return a + b; });
  }

  template <class V, class Term, class Combine, class Store>
  BKMA_DETAIL_GPU V scan(index count, V neutral, const Term& term, const Combine& combine,
                         const Store& store) const {
    V carried = neutral;
    barrier();
    for (index i = member_; i - member_ < count; i += size_) {
      V mine = i < count ? V(term(i)) : neutral;
      V before = carried;
      if (size_ == 1) {
        carried = combine(carried, mine);
      } else {
        for (int distance = 1; distance < group_.subgroup_size(); distance *= 2) {
          const V earlier = group_.shuffle(mine, greater(lane() - distance, 0));
          if (lane() >= distance) mine = combine(earlier, mine);
        }
        across_subgroups(mine, group_.subgroup_size() - 1, [&](int subgroup, const V& part) {
          if (subgroup == member_ / group_.subgroup_size()) before = carried;
          carried = combine(carried, part);
        });
      }
      if (i < count) store(i, V(combine(before, mine)));
      barrier();
    }
    return carried;
  }

  BKMA_DETAIL_GPU void barrier() const {
    if (size_ > group_.subgroup_size()) {
      group_.barrier();
    } else if (size_ > 1) {
      group_.subgroup_barrier();
    }
  }

 private:
  BKMA_DETAIL_GPU int lane() const { return group_.thread() % group_.subgroup_size(); }

  /// Shows every member, in order, the value of lane `source` of each of the team's sub-groups.
  template <class V, class Visit>
  BKMA_DETAIL_GPU void across_subgroups(const V& mine, int source, const Visit& visit) const {
    static_assert(sizeof(V) <= tuned::team_value_bytes,
                  "a team reduces and scans values of up to 128 bytes");
    if (size_ == group_.subgroup_size()) return visit(0, group_.shuffle(mine, source));
    V* parts = reinterpret_cast<V*>(exchange_);
    if (lane() == source) parts[member_ / group_.subgroup_size()] = mine;
    group_.barrier();
    for (int subgroup = 0; subgroup < size_ / group_.subgroup_size(); ++subgroup)
      visit(subgroup, parts[subgroup]);
  }

  const Group& group_;
  int size_;
  int member_;
  std::byte* exchange_;
  line_info line_;
};

}  // namespace bkma::detail::gpu
