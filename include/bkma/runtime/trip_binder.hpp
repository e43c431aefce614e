// Checks the operands of a trip's steps against its lines, and finds where each lies.
#pragma once

#include <bkma/runtime/call_builder.hpp>

namespace bkma::detail {

/// An array operand, folded as the lines are.
struct operand_layout {
  locator lines;
  index stride;
  index length;
  /// Elements from a line's point 0 to the first that the array has.
  index skipped = 0;
};

class trip_binder {
 public:
  BKMA_DETAIL_RARE trip_binder(call_builder& call, const untyped_lines& lines,
                               const kernel_set* kernels, trip_stage stage, bool is_main)
      : call_(call),
        shape_(lines.output.shape),
        axis_(lines.axis),
        folded_(lines.input.shape, lines.axis, lines.input.strides, lines.output.strides,
                call.on().limits().gpu ? column_rule::interleaved : column_rule::nearest,
                call.partner_of(lines)),
        points_(call.points_of(lines)),
        trip_(call.open_trip(lines, folded_, kernels, stage, is_main)),
        stage_(stage),
        arrays_(call.list_for_trip()) {
    if (arrays_ == nullptr) return;
    if (!lines.in_place) arrays_->add(lines.output);
    arrays_->add(points_ == nullptr ? lines.input : points_->held);
  }

  call_builder& call() const { return call_; }
  /// Of the output.
  const dims& shape() const { return shape_; }
  int axis() const { return axis_; }
  trip_stage stage() const { return stage_; }

  /// Begins a step, whose operands are bound next.
  void begin_step(bool reduces) {
    scratch_bytes_ = longest_scratch_ = 0;
    visits_lines_ = reduces || shape_[axis_] > 0 || trip_.has_items;
    ++step_;
  }

  /// False if the step will never see its lines, because they have no points.
  bool visits_lines() const { return visits_lines_; }

  /// For when all its operands are bound. The caller fills in the rest of the step.
  BKMA_DETAIL_RARE bound_step& end_step(const step_needs& needs) {
    bound_step& step = call_.add_step(trip_);
    step.needs = needs;
    step.needs.scratch_bytes = scratch_bytes_;
    step.needs.longest_scratch = longest_scratch_;
    return step;
  }

  /// For an array that is an argument of the call.
  BKMA_DETAIL_RARE operand_layout bind_array(footprint array, role kind) {
    array.name = call_.keep_name(concat("operand ", call_.next_operand_number()));
    call_.declare_operand(array);
    if (arrays_ != nullptr) arrays_->add(array);
    return layout_of(array, kind);
  }

  BKMA_DETAIL_RARE operand_layout layout_of(const footprint& array, role kind) const {
    const bool one_a_line = kind == role::line_value || kind == role::line_output;
    const bool skips_axis = one_a_line && array.shape.rank() < shape_.rank();
    dims strides = shape_;
    index length = 1;
    index skipped = 0;
    bool fits = true;
    int own = array.shape.rank();
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      const bool present = own > 0 && (!skips_axis || axis != axis_);
      const index extent = present ? array.shape[--own] : 1;
      index full = shape_[axis];
      if (axis == axis_ && one_a_line) full = 1;
      if (axis == axis_ && kind == role::whole_line) full = extent;
      const bool is_part = axis == axis_ && kind >= role::point_value && extent != full &&
                           points_ != nullptr && extent == points_->held.shape[axis];
      fits = fits && (extent == full || is_part || (extent == 1 && !array.written));
      strides[axis] = extent == 1 ? 0 : array.strides[own];
      if (is_part && extent > 0 && !array.empty) skipped = points_->first * strides[axis];
      if (axis == axis_) length = full;
    }
    if (!fits || own > 0) {
      refuse(array.name, " has shape ", to_string(array.shape), ", which does not ",
             array.written ? "match" : "broadcast to",
             one_a_line ? " one value for each line" : " the lines", " along axis ", axis_,
             " of shape ", to_string(points_ == nullptr ? shape_ : points_->held.shape));
    }
    return {folded_.locate_lines(strides), strides[axis_], length, skipped};
  }

  /// For an operand that is read at other points than the one being computed.
  BKMA_DETAIL_RARE void check_has_whole_lines(const dims& operand) const {
    const int own = operand.rank() - shape_.rank() + axis_;
    if (points_ == nullptr || own < 0 || operand[own] == shape_[axis_]) return;
    if (operand[own] == 1 && points_->held.shape[axis_] != 1) return;
    refuse("a neighbours or nearby operand has ", operand[own], " points along axis ", axis_,
           ", but only halos of the lines themselves are traded; give it all ", shape_[axis_]);
  }

  /// Returns the bytes before it in a team's scratch.
  BKMA_DETAIL_RARE index bind_scratch(index count, index element_bytes) {
    call_.next_operand_number();
    longest_scratch_ = greater(longest_scratch_, count);
    const index bytes =
        round_up(checked_size({count}, element_bytes) * element_bytes, scratch_alignment);
    return std::exchange(scratch_bytes_, scratch_bytes_ + bytes);
  }

  /// Returns the bytes that the planes before that of this `point_scratch` take for each point.
  BKMA_DETAIL_RARE index bind_plane(const void* identity, index element_bytes, role kind) {
    const int number = call_.next_operand_number();
    for (plane& known : planes_) {
      if (known.identity != identity) continue;
      if (known.last_step == step_ && (known.written || kind != role::point_value)) {
        refuse("operand ", number,
               " is a point_scratch that its step both writes and takes a second time; ",
               "use point_update, or another point_scratch");
      }
      known = {identity, known.offset, step_, kind != role::point_value};
      return known.offset;
    }
    if (kind != role::point_output) {
      refuse(
          "operand ", number,
          " reads a point_scratch that has no values yet; give it as a point_output ",
          "to an earlier step of the same call, with no built-in or composite step in that call");
    }
    index& bytes = trip_.point_scratch_bytes;
    planes_.push_back({identity, bytes, step_, true});
    return std::exchange(bytes, bytes + element_bytes);
  }

  static constexpr index scratch_alignment = 16;

 private:
  struct plane {
    const void* identity;
    index offset;
    /// The last step that took it, and whether that one writes it.
    int last_step;
    bool written;
  };

  call_builder& call_;
  dims shape_;
  int axis_;
  folding folded_;
  const held_points* points_;
  trip& trip_;
  trip_stage stage_;
  argument_list* arrays_;
  plain_list<plane> planes_;
  int step_ = 0;
  bool visits_lines_ = true;
  index scratch_bytes_ = 0;
  index longest_scratch_ = 0;
};

}  // namespace bkma::detail
