// A map on split lines. The ranks trade halos: the old values within the reach of a block's ends.
#pragma once

#include <bkma/split/batch_setting.hpp>
#include <bkma/split/map_part.hpp>

namespace bkma::detail {

/// Gathers the old values around the points of a block that need halos. These are its two edges,
/// or all of a short block.
template <class Toolchain, class T>
class halo_trade {
 public:
  /// A padded part has the reach on each side of the points that it is for.
  struct padded_part {
    mpi::block points;
    view<T> old;
  };

  halo_trade(const batch_setting<T>& batch, const boundary<T>& outside, bool copies_block)
      : batch_(batch), outside_(outside), own_(batch.blocks.own()) {
    const index reach = batch.reach;
    const auto add_part = [&](index first, index count, batch_buffer::kind use) {
      parts_.push_back(
          {{first, count},
           batch.program.template buffer<T>(batch.shape_with(count + 2 * reach), use)});
    };
    if (batch.hands_over()) {
      parts_.push_back({own_, batch.padded});
    } else if (copies_block) {
      add_part(own_.first, own_.count, batch_buffer::kind::shared);
    } else if (reach > 0) {
      add_part(own_.first, reach, batch_buffer::kind::each_slot);
      add_part(own_.first + own_.count - reach, reach, batch_buffer::kind::each_slot);
    }
    runs_ = batch.blocks.halos_of(batch.blocks.rank, reach, outside.mode);
  }

  const std::vector<padded_part>& parts() const { return parts_; }

  void send() const {
    std::vector<std::pair<int, view<T>>> packed;
    for (const int other : batch_.blocks.holders(false)) {
      if (other == batch_.blocks.rank) continue;
      for (const halo_run& run : batch_.blocks.halos_of(other, batch_.reach, outside_.mode)) {
        if (run.owner != batch_.blocks.rank) continue;
        packed.emplace_back(other, buffer_for(run));
        copy(source_of(run), packed.back().second);
      }
    }
    for (const auto& [other, values] : packed) batch_.program.send(other, values);
  }

  void receive() {
    for (const halo_run& run : runs_) {
      if (run.owner == batch_.blocks.rank || run.owner == halo_run::constant) continue;
      received_.emplace_back(run, buffer_for(run));
      batch_.program.receive(run.owner, received_.back().second);
    }
  }

  /// Fills in what the rank has itself. This must come before any point is written.
  void copy_own_values() const {
    if (!batch_.hands_over()) {
      for (const padded_part& part : parts_) copy_block_into(part);
    }
    for (const halo_run& run : runs_) {
      if (run.owner == batch_.blocks.rank) copy(source_of(run), target_of(run));
      if (run.owner == halo_run::constant) fill(target_of(run));
    }
  }

  void copy_received_values() const {
    for (const auto& [run, values] : received_) copy(values, target_of(run));
  }

 private:
  void copy_block_into(const padded_part& part) const {
    const index start = part.points.first - batch_.reach;
    const index first = greater(start, own_.first);
    const index count =
        lesser(start + part.old.shape()[batch_.axis], own_.first + own_.count) - first;
    copy(batch_.points_of(batch_.values, first - own_.first, count),
         batch_.points_of(part.old, first - start, count));
  }

  view<T> buffer_for(const halo_run& run) const {
    return batch_.program.template buffer<T>(batch_.shape_with(run.count));
  }

  view<T> source_of(const halo_run& run) const {
    return batch_.points_of(batch_.between_steps(), run.source - own_.first, run.count, run.step);
  }

  view<T> target_of(const halo_run& run) const {
    const padded_part& part = run.target < own_.first ? parts_.front() : parts_.back();
    return batch_.points_of(part.old, run.target - (part.points.first - batch_.reach), run.count);
  }

  void copy(const view<T>& from, const view<T>& to) const {
    batch_.program.template copy<Toolchain, T>(from, to);
  }

  void fill(const view<T>& target) const {
    const view<T> value = batch_.program.template buffer<T>({1}, batch_buffer::kind::shared);
    device& on = device_of(batch_.program.on());
    on.copy(value.data(), &outside_.value, sizeof(T), transfer::to_device);
    on.synchronize();
    dims still = target.shape();
    for (int axis = 0; axis < still.rank(); ++axis) still[axis] = 0;
    copy({value.data(), target.shape(), still}, target);
  }

  const batch_setting<T>& batch_;
  boundary<T> outside_;
  mpi::block own_;
  std::vector<padded_part> parts_;
  std::vector<halo_run> runs_;
  std::vector<std::pair<halo_run, view<T>>> received_;
};

template <class Toolchain, class T, class Program>
void add_split_step(const batch_setting<T>& batch, const map_work<T, Program>& work) {
  const mpi::block own = batch.blocks.own();
  if (own.count == 0) return;
  const auto map = [&](const view<T>& old, const mpi::block& points, index lead) {
    const line_set<T> lines(
        old, batch.points_of(batch.values, points.first - own.first, points.count), batch.axis);
    batch.program.template run<Toolchain>(
        lines, map_step(map_part(batch.place(work), points.first, lead), nearest),
        {{"first_line", batch.first_line}});
  };
  // In place, the edges are first computed from wrong values, which would update operands twice.
  const bool copies_block =
      (Program::updates && batch.reach > 0) || is_copied_whole(own.count, batch.reach);
  halo_trade<Toolchain, T> halos(batch, work.outside, copies_block);
  halos.send();
  if (copies_block) {
    halos.receive();
    halos.copy_own_values();
  } else {
    halos.copy_own_values();
    map(batch.values, own, 0);
    halos.receive();
  }
  halos.copy_received_values();
  for (const auto& part : halos.parts()) map(part.old, part.points, batch.reach);
}

}  // namespace bkma::detail
