// The team of a for_each on a GPU: one thread, one sub-group, or the whole group.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/float16.hpp>
#include <bkma/kernel/gpu/strip.hpp>
#include <bkma/kernel/gpu/tile.hpp>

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
  BKMA_DETAIL_GPU void loop(index rows, index columns, const Body& body) const {
    const int bits = bits_for(columns);
    const int down = size_ >> bits;
    barrier();
    BKMA_DETAIL_NO_UNROLL
    for (index row = member_ >> bits < down ? member_ >> bits : rows; row < rows; row += down) {
      BKMA_DETAIL_NO_UNROLL
      for (index column = member_ & ((1 << bits) - 1); column < columns; column += 1 << bits)
        body(row, column);
    }
    barrier();
  }

  template <class To, class From>
  BKMA_DETAIL_GPU void copy(index rows, index count, const To& to, const From& from) const {
    barrier();
    if (rows > 0 && count > 0) {
      // Neighbouring members take what is adjacent in the array: a row's points, or else the rows.
      const bool stores = on_chip(&from(0)[0]);
      const bool along = (stores ? to(0).stride() : from(0).stride()) == 1;
      // A short row has few members, so that each copies enough points to repay finding the row.
      const int least_lanes =
          along ? clamped<int>(1 << bits_for(count / tuned::points_per_copier),
                               wide_count(sizeof(to(0)[0])), group_.subgroup_size())
                : 1;
      const auto side_by_side = static_cast<int>(
          lesser<index>(along ? 1 << bits_for(rows) : rows, greater(size_ / least_lanes, 1)));
      const int lanes = size_ / side_by_side;
      const int lane = along ? member_ % lanes : member_ / side_by_side;
      const int first_row = along ? member_ / lanes : member_ % side_by_side;
      if (member_ < lanes * side_by_side) {
        BKMA_DETAIL_NO_UNROLL
        for (index row = first_row; row < rows; row += side_by_side)
          copy_row(to(row), from(row), count, lane, lanes);
      }
    }
    group_.commit_copies();
    group_.wait_copies(0);
    barrier();
  }

  template <class T, int Held, class Body>
  BKMA_DETAIL_GPU void strips(index rows, index points, strip_of<T, Held> /*kind*/,
                              const Body& body) const {
    constexpr int count = clamped<int>(tuned::strip_bytes / Held / sizeof(T), 1, 32 / sizeof(T));
    constexpr int spacing = 32;
    const auto across = static_cast<int>(divide_up(points, count * spacing) * spacing);
    barrier();
    if (across > 0) {
      int place = member_ % across;
      BKMA_DETAIL_NO_UNROLL
      for (index row = member_ / across; row < rows;) {
        const int first = place / spacing * spacing * count + place % spacing;
        if (first < points)
          body(row, register_strip<T, count, spacing>(first, static_cast<int>(points)));
        place += size_;
        const int turns = place < across ? 0 : place / across;
        row += turns;
        place -= turns * across;
      }
    }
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
    constexpr int run = sizeof(V) <= tuned::wide_bytes ? tuned::scan_run : 1;
    for (index i = member_ * run; i - member_ * run < count; i += size_ * run) {
      auto partial =
          scan_alone(i, count, neutral, term, combine, std::make_integer_sequence<int, run>{});
      V mine = partial.values[run - 1];
      V before = carried;
      if (size_ == 1) {
        carried = combine(carried, mine);
      } else {
        for (int distance = 1; distance < group_.subgroup_size(); distance *= 2) {
          V earlier = group_.shuffle(mine, greater(lane() - distance, 0));
          if (lane() >= distance) mine = combine(earlier, mine);
        }
        across_subgroups(mine, group_.subgroup_size() - 1, [&](int subgroup, const V& part) {
          if (subgroup == member_ / group_.subgroup_size()) before = carried;
          carried = combine(carried, part);
        });
        V earlier = group_.shuffle(mine, greater(lane() - 1, 0));
        if (lane() > 0) before = combine(before, earlier);
      }
      BKMA_UNROLL
      for (int k = 0; k < run; ++k) {
        if (i + k < count) store(i + k, V(combine(before, partial.values[k])));
      }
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

  /// The exponent of the least power of two that is `count` or more, within the team's size.
  BKMA_DETAIL_GPU int bits_for(index count) const {
    // A float's exponent, as no other count of leading zeros is there on every device.
    const auto most = static_cast<float>(static_cast<int>(clamped<index>(2 * count - 1, 1, size_)));
    return static_cast<int>(same_bits<std::uint32_t>(most) >> 23U) - 127;
  }

  BKMA_DETAIL_GPU bool on_chip(const void* address) const {
    return within(reinterpret_cast<index>(address) - reinterpret_cast<index>(group_.on_chip()),
                  tuned::most_on_chip_bytes);
  }

  template <class V, class S>
  BKMA_DETAIL_GPU void copy_row(const span<V>& to, const span<S>& from, index count, int lane,
                                int lanes) const {
    if constexpr (Group::asynchronous && std::is_same_v<const V, const S> && sizeof(V) >= 4) {
      if (on_chip(&to[0]) && !on_chip(&from[0])) {
        constexpr int wide = wide_count(sizeof(V));
        const bool aligned = to.stride() == 1 && from.stride() == 1 &&
                             (reinterpret_cast<index>(&to[0]) | reinterpret_cast<index>(&from[0])) %
                                     tuned::wide_bytes ==
                                 0;
        const int whole = aligned ? static_cast<int>(count) / wide * wide : 0;
        BKMA_DETAIL_NO_UNROLL
        for (int i = lane * wide; i < whole; i += lanes * wide)
          group_.template start_copy<wide>(&to[0] + i, &from[0] + i);
        take_steps(&to[whole + lane], static_cast<int>(to.stride()) * lanes, &from[whole + lane],
                   from.stride() * lanes, static_cast<int>(count) - whole - lane, lanes,
                   [&](V* one, S* other) { group_.template start_copy<1>(one, other); });
        return;
      }
    }
    V* target = &to[lane];
    S* source = &from[lane];
    load_then_use<8>(
        index{lane}, count, index{lanes},
        [&](index) {
          source += from.stride() * lanes;
          return source[-from.stride() * lanes];
        },
        [&](index, const S& value) {
          *target = static_cast<V>(value);
          target += to.stride() * lanes;
        });
  }

  template <class V, int Count>
  struct partial_scan {
    V values[Count];
  };

  template <class V, class Term, class Combine, int... K>
  BKMA_DETAIL_GPU static auto scan_alone(index first, index count, const V& neutral,
                                         const Term& term, const Combine& combine,
                                         std::integer_sequence<int, K...> /*run*/) {
    partial_scan<V, sizeof...(K)> partial{{(first + K < count ? V(term(first + K)) : neutral)...}};
    BKMA_UNROLL
    for (int k = 1; k < static_cast<int>(sizeof...(K)); ++k)
      partial.values[k] = combine(partial.values[k - 1], partial.values[k]);
    return partial;
  }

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
