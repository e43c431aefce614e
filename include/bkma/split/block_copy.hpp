// Copies between strided views whose axes may all be short, as those of halos are. A map would
// stage each of their lines on chip, which takes several times as long.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/kernel/cpu/copy.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail {

/// An item is a part of one plane of the last two axes, once those that go on in both views are
/// one.
template <class T>
class block_copy {
 public:
  block_copy(const view<const T>& from, const view<T>& to) {
    dims shape{1, 1};
    dims read{0, 0};
    dims written{0, 0};
    for (int axis = 0; axis < to.rank(); ++axis) {
      const index extent = to.shape()[axis];
      if (extent == 1) continue;
      const int last = shape.rank() - 1;
      if (shape[last] == 1 || (read[last] == extent * from.strides()[axis] &&
                               written[last] == extent * to.strides()[axis])) {
        shape[last] *= extent;
      } else if (shape[0] == 1) {
        std::swap(shape[0], shape[1]);
        read[0] = read[1];
        written[0] = written[1];
        shape[1] = extent;
      } else {
        shape.push_back(extent);
        read.push_back(0);
        written.push_back(0);
      }
      read[shape.rank() - 1] = from.strides()[axis];
      written[shape.rank() - 1] = to.strides()[axis];
    }
    const int last = shape.rank() - 1;
    rows_ = shape[last - 1];
    columns_ = std::exchange(shape[last], 1);
    from_step_ = read[last];
    to_step_ = written[last];
    from_ = {{from.data(), shape, read}, last - 1};
    to_ = {{to.data(), shape, written}, last - 1};
    item_columns_ = lesser(columns_, tuning::split::copied_points);
    item_rows_ = tuning::split::copied_points / item_columns_;
    across_ = divide_up(columns_, item_columns_);
    down_ = divide_up(rows_, item_rows_);
    items_ = to.size() / (rows_ * columns_) * across_.value() * down_.value();
  }

  index items() const { return items_; }

  BKMA_FN void operator()(auto& team, index item) const {
    const index column = across_.take_digit(item) * item_columns_;
    const index row = down_.take_digit(item) * item_rows_;
    const T* from = &from_[item][row] + column * from_step_;
    T* to = &to_[item][row] + column * to_step_;
    const index from_pitch = from_.stride();
    const index to_pitch = to_.stride();
    const index rows = lesser(item_rows_, rows_ - row);
    const index columns = lesser(item_columns_, columns_ - column);
    // A CPU's loop would spend most of a short row on getting its vectors ready.
    if constexpr (requires { team.detail_simd(); }) {
#ifndef BKMA_DETAIL_DEVICE_PASS
      cpu::copy_block<T>(team.detail_simd(), {to, to_pitch, to_step_},
                         {from, from_pitch, from_step_}, rows, columns);
#endif
    } else {
      team.loop(rows, columns, [=, from_step = from_step_, to_step = to_step_](index j, index k) {
        to[j * to_pitch + k * to_step] = from[j * from_pitch + k * from_step];
      });
    }
  }

  void for_each_address(auto& visit) const { visit(from_, to_); }

 private:
  /// Their lines run down the planes' first columns.
  line_table<const T> from_;
  line_table<T> to_;
  index from_step_;
  index to_step_;
  index rows_;
  index columns_;
  index item_rows_;
  index item_columns_;
  divisor across_;
  divisor down_;
  index items_;
};

}  // namespace bkma::detail
