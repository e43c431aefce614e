// Brings the per-point operands of a sweep on the CPU side by side, as its lines are. Where they
// lie, they would need a gather or a scatter.
#pragma once

#include <bkma/kernel/cpu/operand_blocks.hpp>
#include <bkma/kernel/cpu/sweep_staging.hpp>

#include <algorithm>

namespace bkma::detail::cpu {

template <class Operands>
inline constexpr bool are_all_staged = false;

template <class Indices, class... Operands>
inline constexpr bool are_all_staged<indexed_tuple<Indices, Operands...>> =
    sizeof...(Operands) <= most_staged_operands &&
    ((can_be_staged<Operands> || margin_of<Operands>.result_bytes > 0) && ...);

/// An operand's part of a chunk, in a buffer.
template <class Operand, class V>
struct staged_block : block<V> {
  /// As `fetch` gives it, for a lane and a row of the chunk.
  BKMA_DETAIL_INLINE auto at_point(index lane, index row) const {
    constexpr staging_margin margin = margin_of<Operand>;
    const auto address = [&](int offset) {
      return this->data + (row + offset) * this->point_stride + lane;
    };
    const auto read = [&](int offset) { return *address(offset); };
    if constexpr (margin.result_bytes > 0) {
      return output_at<V>{address(0)};
    } else if constexpr (std::is_same_v<on_line_t<Operand>, span<const V>>) {
      return input_at<V>{read(0)};
    } else {
      return read_nearby<-margin.before, margin.after>(read);
    }
  }
};

template <class Operand>
class operand_stager {
  using stored = std::remove_pointer_t<decltype(Operand::data)>;
  using V = std::remove_const_t<stored>;
  static constexpr staging_margin margin = margin_of<Operand>;

 public:
  operand_stager(const Operand& operand, const task& given, const worker& me, index buffer_at)
      : operand_(operand),
        task_(given),
        me_(me),
        buffer_{{me.at<V>(buffer_at) + margin.before * me.layout.pitch, 1, me.layout.pitch}} {}

  const staged_block<Operand, V>& buffer() const { return buffer_; }
  prefetcher ahead;

  __attribute__((noinline)) void load(const chunk_cursor& chunk) {
    if (blocks_.is_block()) {
      const task next = me_.next != nullptr ? *me_.next : without_lines(task_);
      chunk.aim(ahead, blocks_.template block_of<const V>(task_), task_.lines, next,
                blocks_.template block_of<const V>(next), 2);
    }
    if constexpr (std::is_const_v<stored>) {
      const index count = margin.before + chunk.count() + margin.after;
      const block<V> rows = buffer_.from(0, -margin.before);
      blocks_.for_each_block(
          task_.lines, [&](const block<stored>& values, index l, index lines, index at) {
            load_rows(rows.from(l, 0), values, lines, chunk.first() + at - margin.before, count);
          });
      pad_last_strip(me_.simd, rows, task_.lines, count);
    }
  }

  /// The lines after the first `in_strips` have been written where they lie.
  void store([[maybe_unused]] const chunk_cursor& chunk, [[maybe_unused]] index in_strips) {
    if constexpr (!std::is_const_v<stored>) {
      blocks_.for_each_block(
          in_strips, [&](const block<V>& results, index l, index lines, index at) {
            copy_block(me_.simd, results.from(0, chunk.first() + at), buffer_.from(l, 0).readable(),
                       lines, chunk.count(), &ahead);
          });
    }
  }

 private:
  void load_rows(const block<V>& to, const block<const V>& from, index lines, index first,
                 index count) {
    const index lowest = margin.before > 0 ? greater<index>(-first, 0) : 0;
    const index end = margin.after > 0 ? lesser(count, operand_.length - first) : count;
    copy_block(me_.simd, to.from(0, lowest), from.from(0, first + lowest), lines, end - lowest,
               &ahead);
    if constexpr (margin.before + margin.after > 0) {
      for (index row = 0; row < lowest; ++row) std::fill_n(&to.at(0, row), lines, V{});
      for (index row = end; row < count; ++row) std::fill_n(&to.at(0, row), lines, V{});
    }
  }

  const Operand& operand_;
  const task& task_;
  const worker& me_;
  operand_blocks<Operand> blocks_{operand_, task_, me_};
  staged_block<Operand, V> buffer_;
};

}  // namespace bkma::detail::cpu
