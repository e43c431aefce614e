// How the points of a line are shared out, and where a block's halos come from.
#pragma once

#include <bkma/core/boundary.hpp>
#include <bkma/mpi/block_layout.hpp>

#include <vector>

namespace bkma::detail {

/// Points beside a block whose values lie evenly spaced in one other block.
struct halo_run {
  static constexpr int constant = -1;

  /// The block that has the values, or `constant`.
  int owner;
  /// Both are counted along the whole line. The target may lie beyond its ends.
  index target;
  index source;
  /// From each point's source to the next one's: 1, -1 or 0.
  index step;
  index count;
};

struct line_blocks {
  const mpi::block& own() const { return all[static_cast<std::size_t>(rank)]; }
  int ranks() const { return static_cast<int>(all.size()); }

  /// Points in no block are ghost cells, which lie in this rank's own memory.
  int owner_of(index point) const {
    for (int other = 0; const mpi::block& each : all) {
      if (within(point - each.first, each.count)) return other;
      ++other;
    }
    return rank;
  }

  /// The ranks that hold points, in the order of a sweep.
  std::vector<int> holders(bool backward) const {
    std::vector<int> found;
    for (int k = 0; k < ranks(); ++k) {
      const int other = backward ? ranks() - 1 - k : k;
      if (all[static_cast<std::size_t>(other)].count > 0) found.push_back(other);
    }
    return found;
  }

  /// For the `reach` points on each side of a block. They may span several blocks, and the line's
  /// ends any number of times.
  std::vector<halo_run> halos_of(int holder, index reach, boundary_mode outside) const {
    const mpi::block& block = all[static_cast<std::size_t>(holder)];
    std::vector<halo_run> runs;
    for (const index first : {block.first - reach, block.first + block.count}) {
      for (index target = first; target < first + reach; ++target) {
        const index source = point_inside(target, length, outside);
        const int owner = source < 0 ? halo_run::constant : owner_of(source);
        if (target == first || !extend(runs.back(), owner, source))
          runs.push_back({owner, target, source, 0, 1});
      }
    }
    return runs;
  }

  std::vector<mpi::block> all;
  int rank = 0;
  index length = 0;

 private:
  static bool extend(halo_run& run, int owner, index source) {
    const index step = run.count == 1 ? source - run.source : run.step;
    if (owner != run.owner || !within(step + 1, 3) || source != run.source + run.count * step)
      return false;
    run.step = step;
    ++run.count;
    return true;
  }
};

}  // namespace bkma::detail
