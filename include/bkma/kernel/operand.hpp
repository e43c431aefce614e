// Operands as kernels carry them, and what an operator is given for them on a line or at a point.
#pragma once

#include <bkma/core/line.hpp>

namespace bkma {

/// What an operator is given for a `nearby` operand: `values[k]` is that of the point k places on.
template <class T, int First, int Last>
struct nearby_values {
  static_assert(First <= 0 && 0 <= Last, "the offsets of a nearby operand must include 0");

  /// The value `offset` places from the operator's point, for an offset from `First` to `Last`.
  BKMA_DETAIL_INLINE T operator[](int offset) const { return values[offset - First]; }

  /// All the values, from that at `First` on.
  T values[Last - First + 1];
};

}  // namespace bkma

namespace bkma::detail {

/// Roles that one function of an operator takes are neighbours.
enum class role : std::uint8_t {
  line_value,
  whole_line,
  line_output,
  point_value,
  point_output,
  point_update,
  scratch
};

/// The memory that a schedule lends to one line. Each `point_scratch` operand has a plane of it,
/// in which the line's points lie at `first`, `first + stride`, and so on.
struct line_memory {
  std::byte* planes = nullptr;
  index plane_points = 0;
  index first = 0;
  index stride = 0;
  /// The scratch of the team that works on the line, in a for_each.
  std::byte* team_scratch = nullptr;
};

/// A plane has a multiple of this many points, so that the next one is aligned for any type.
inline constexpr index plane_alignment = 16;

/// For the schedules that do not hold whole lines, whose planes are in device memory.
BKMA_DETAIL_INLINE line_memory memory_in_device(const batch& lines, index line) {
  const geometry& sizes = lines.sizes;
  return {lines.point_scratch, round_up(sizes.lines() * sizes.length, plane_alignment),
          line / sizes.columns * sizes.length * sizes.columns + line % sizes.columns,
          sizes.columns};
}

/// A line of a `point_update` operand.
template <class T>
struct updated_span : span<T> {};

/// An array.
template <class T, role Role>
struct array_operand {
  BKMA_DETAIL_INLINE decltype(auto) on(index line, const line_memory& /*memory*/) const {
    if constexpr (Role == role::line_value || Role == role::line_output) {
      return data[lines(line)];
    } else {
      return span<T>(data + lines(line), length, stride);
    }
  }

  T* data;
  locator lines;
  index stride;
  index length;
};

template <class T, int First, int Last>
struct nearby_span : span<const T> {};

template <class T, int First, int Last>
struct nearby_operand : array_operand<const T, role::point_value> {
  BKMA_DETAIL_INLINE nearby_span<T, First, Last> on(index line,
                                                    const line_memory& /*memory*/) const {
    return {{this->data + this->lines(line), this->length, this->stride}};
  }
};

/// A line of a `point_result`. All its points are assigned, so a schedule may gather them first.
template <class T>
struct result_span : span<T> {};

template <class T>
struct result_operand : array_operand<T, role::point_output> {
  BKMA_DETAIL_INLINE result_span<T> on(index line, const line_memory& /*memory*/) const {
    return {{this->data + this->lines(line), this->length, this->stride}};
  }
};

/// A streamed sweep on a GPU brings such an operand on chip beside the lines.
template <class Operand>
inline constexpr bool can_be_staged = false;

template <class T>
inline constexpr bool can_be_staged<array_operand<const T, role::point_value>> =
    sizeof(T) == alignof(T) && sizeof(T) <= 16;

template <class T, int First, int Last>
inline constexpr bool can_be_staged<nearby_operand<T, First, Last>> =
    can_be_staged<array_operand<const T, role::point_value>>;

/// What an operand needs beside room for the values that are read at a chunk's own points.
struct staging_margin {
  int before = 0;
  int after = 0;
  /// For each point of a `point_result`.
  index result_bytes = 0;
};

template <class Operand>
inline constexpr staging_margin margin_of = {};

template <class T, int First, int Last>
inline constexpr staging_margin margin_of<nearby_operand<T, First, Last>> = {-First, Last};

template <class T>
inline constexpr staging_margin margin_of<result_operand<T>> = {0, 0, sizeof(T)};

/// A sweep's further operands are read where they lie.
inline constexpr int most_staged_operands = 3;

/// A `scratch` operand, which starts `offset` bytes into its team's.
template <class T>
struct scratch_operand {
  BKMA_DETAIL_INLINE span<T> on(index /*line*/, const line_memory& memory) const {
    return {reinterpret_cast<T*>(memory.team_scratch + offset), length, 1};
  }

  index offset;
  index length;
};

/// A `point_scratch`. The planes before its own take `offset` bytes for each point.
template <class T>
struct plane_operand {
  BKMA_DETAIL_INLINE span<T> on(index /*line*/, const line_memory& memory) const {
    return {reinterpret_cast<T*>(memory.planes + offset * memory.plane_points) + memory.first,
            length, memory.stride};
  }

  index offset;
  index length;
};

/// These two change how an operator sees an array or a plane.
template <class T, class Values>
struct update_operand {
  BKMA_DETAIL_INLINE updated_span<T> on(index line, const line_memory& memory) const {
    return {values.on(line, memory)};
  }

  Values values;
};

template <class T, class Values>
struct neighbours_operand {
  BKMA_DETAIL_INLINE line<T> on(index number, const line_memory& memory) const {
    return {values.on(number, memory), outside};
  }

  Values values;
  boundary<T> outside;
};

template <class Operand>
using on_line_t = decltype(std::declval<const Operand&>().on(0, line_memory{}));

// An operand at one point. The operator is given `get()`. A schedule calls `commit()` after the one
// call that gives the point its value, and not after those that only summarise it.

template <class T>
struct input_at {
  BKMA_DETAIL_INLINE const T& get() const { return value; }
  BKMA_DETAIL_INLINE void commit() const {}
  T value;
};

template <class T>
struct output_at {
  BKMA_DETAIL_INLINE T& get() const { return *address; }
  BKMA_DETAIL_INLINE void commit() const {}
  T* address;
};

template <class T>
struct update_at {
  BKMA_DETAIL_INLINE T& get() const { return value; }
  BKMA_DETAIL_INLINE void commit() const { *address = value; }
  mutable T value;
  T* address;
};

template <class T>
BKMA_DETAIL_INLINE auto fetch(const span<T>& points, index i) {
  if constexpr (std::is_const_v<T>) {
    return input_at<std::remove_const_t<T>>{points[i]};
  } else {
    return output_at<T>{&points[i]};
  }
}

template <class T>
BKMA_DETAIL_INLINE update_at<T> fetch(const updated_span<T>& points, index i) {
  return {points[i], &points[i]};
}

template <class T>
BKMA_DETAIL_INLINE input_at<line<T>> fetch(const line<T>& points, index /*i*/) {
  return {points};
}

/// Takes the values from `read(offset)`.
template <int First, int Last, class Read>
BKMA_DETAIL_INLINE auto read_nearby(const Read& read) {
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return input_at<nearby_values<decltype(read(0)), First, Last>>{{{read(First + K)...}}};
  }(std::make_integer_sequence<int, Last - First + 1>{});
}

template <class T, int First, int Last>
BKMA_DETAIL_INLINE auto fetch(const nearby_span<T, First, Last>& points, index i) {
  return read_nearby<First, Last>([&](int offset) -> T {
    return within(i + offset, points.size()) ? points[i + offset] : T{};
  });
}

/// Where a per-point operand's line lies, for prefetching it.
template <class T>
BKMA_DETAIL_INLINE const span<T>& points_of(const span<T>& points) {
  return points;  // NOLINT(bugprone-return-const-ref-from-parameter): it is never a temporary.
}

template <class T>
BKMA_DETAIL_INLINE const span<const T>& points_of(const line<T>& points) {
  return points.values();
}

}  // namespace bkma::detail
