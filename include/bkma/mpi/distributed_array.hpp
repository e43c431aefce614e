// An array that ranks hold in blocks along one of two axes. See docs/mpi.md.
#pragma once

#include <bkma/mpi/block_layout.hpp>
#include <bkma/mpi/transport.hpp>
#include <bkma/ops/copy.hpp>

#include <algorithm>
#include <array>

namespace bkma::mpi {

/// How a `distributed_array` is spread over the ranks. Every rank must give the same.
struct distribution {
  /// The shape of the whole array.
  dims shape;
  /// The axis that is split at first.
  int split_axis = 0;
  /// The axis that is split whenever `split_axis` is made whole.
  int other_axis = 1;
  /// The most bytes that each of the two buffers for messages takes, or 0 to leave that to the
  /// array.
  index buffer_bytes = 0;
};

inline namespace BKMA_DETAIL_ABI {

/// An array that is split over the ranks along one of two axes, and can switch to the other in
/// place, by an all-to-all. Use it for steps that need whole lines. See
/// docs/mpi.md#switching-layouts.
template <class T>
class distributed_array {
 public:
  /// Allocates this rank's part, whose elements are not initialised. The communicator must outlive
  /// the array. Collective.
  distributed_array(MPI_Comm communicator, const queue& on, const distribution& wanted,
                    route way = route::automatic)
      : communicator_(communicator),
        queue_(on),
        place_(place_in(communicator)),
        layout_(layout_of(agreed(wanted), place_.ranks)),
        portion_(agreed(first_portion(layout_, wanted, on))),
        split_(wanted.split_axis),
        direct_(detail::is_direct(on, way)),
        memory_(on, layout_.memory_shape()),
        outgoing_(on, buffer_shape(layout_, portion_)),
        incoming_(on, outgoing_.shape()),
        outgoing_on_host_(direct_ ? 0 : static_cast<std::size_t>(outgoing_.size())),
        incoming_on_host_(outgoing_on_host_.size()) {}

  /// The device memory that each of `ranks` ranks would need for such an array, with its buffers.
  static index bytes_for(const queue& on, const distribution& wanted, int ranks) {
    const detail::block_layout layout = layout_of(wanted, ranks);
    const dims buffer = buffer_shape(layout, first_portion(layout, wanted, on));
    return bytes_of(layout.memory_shape()) + 2 * bytes_of(buffer);
  }

  /// The shape of the whole array.
  const dims& shape() const { return layout_.shape(); }
  /// The axis that is split now.
  int split_axis() const { return split_; }

  /// What this rank holds of an axis while that axis is split.
  block own_block(int axis) const {
    return block_of(shape()[splittable(axis)], place_.rank, place_.ranks);
  }

  /// This rank's part, as the array is split now. It need not be dense.
  view<T> local() { return local(split_); }

  /// Where this rank's part lies whenever `axis` is split. It never moves, so plans can keep it.
  view<T> local(int axis) { return layout_.local(view_of(memory_), splittable(axis), place_.rank); }

  /// Makes the lines along `axis` whole on each rank, after the queue's earlier work. If that axis
  /// is split, this splits the other one instead; otherwise it does nothing. Collective.
  void make_local(int axis) {
    if (axis < 0 || axis >= shape().rank())
      detail::refuse("axis ", axis, " does not exist in an array of shape ", to_string(shape()));
    if (axis != split_) return;
    const int next = layout_.other_than(split_);
    // One rank's two layouts are the same.
    if (place_.ranks > 1)
      layout_.for_each_portion(portion_, [&](const portion& part) { move(part, next); });
    split_ = next;
  }

 private:
  using portion = detail::block_layout::portion;

  static index bytes_of(const dims& shape) {
    return detail::checked_size(shape, sizeof(T)) * index{sizeof(T)};
  }

  static detail::block_layout layout_of(const distribution& wanted, int ranks) {
    if (wanted.buffer_bytes < 0) detail::refuse("buffer_bytes is negative: ", wanted.buffer_bytes);
    if (ranks < 1) detail::refuse("an array cannot be spread over ", ranks, " ranks");
    return {wanted.shape, wanted.split_axis, wanted.other_axis, ranks, sizeof(T)};
  }

  static portion first_portion(const detail::block_layout& layout, const distribution& wanted,
                               const queue& on) {
    namespace tuned = detail::tuning::mpi;
    const index most = on.limits().gpu ? tuned::gpu_buffer_bytes : tuned::cpu_buffer_bytes;
    const index share = bytes_of(layout.memory_shape());
    const index least = detail::clamped(share / tuned::fewest_rounds, tuned::least_message_bytes,
                                        layout.ranks() * tuned::least_message_bytes);
    const index usual =
        detail::greater(least, detail::lesser(share / tuned::buffers_in_share, most));
    const index bytes = wanted.buffer_bytes > 0 ? wanted.buffer_bytes : usual;
    return layout.first_portion(detail::lesser(bytes, detail::largest_message_bytes) /
                                index{sizeof(T)});
  }

  static dims buffer_shape(const detail::block_layout& layout, const portion& first) {
    const dims shape = layout.shape_of(first);
    if (bytes_of(shape) / shape[0] > detail::largest_message_bytes)
      detail::refuse(
          "a rank's block of one line passes 2 GiB; split other axes, or use more ranks");
    return shape[0] == 1 ? dims{0} : shape;
  }

  template <std::size_t Count>
  std::array<std::int64_t, Count> least_of_all(std::array<std::int64_t, Count> mine) const {
    detail::check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, mine.data(), Count, MPI_INT64_T, MPI_MIN, communicator_));
    return mine;
  }

  /// Ranks that differ would hang or mix their values. Each of them finds out.
  distribution agreed(const distribution& wanted) const {
    std::array<std::int64_t, max_rank + 4> mine{wanted.split_axis, wanted.other_axis,
                                                wanted.buffer_bytes, wanted.shape.rank()};
    std::ranges::copy(wanted.shape, mine.begin() + 4);
    if (least_of_all<1>({least_of_all(mine) == mine ? 1 : 0})[0] == 0)
      detail::refuse("the ranks were given different shapes, axes or buffer sizes for one array");
    return wanted;
  }

  /// Ranks with different devices want different portions.
  portion agreed(const portion& mine) const {
    const auto least = least_of_all<2>({mine.outer.count, mine.width.count});
    return {{0, least[0]}, {0, least[1]}};
  }

  int splittable(int axis) const {
    if (!layout_.can_split(axis)) detail::refuse("axis ", axis, " of this array is never split");
    return axis;
  }

  void move(const portion& part, int next) {
    const dims shape = layout_.shape_of(part);
    const auto all_to_all = [&](const T* from, T* to) {
      const auto bytes = static_cast<int>(bytes_of(shape) / place_.ranks);
      detail::check_mpi(MPI_Alltoall(from, bytes, MPI_BYTE, to, bytes, MPI_BYTE, communicator_));
    };
    bkma::copy(queue_, layout_.in_memory(view_of(memory_), split_, part),
               view(outgoing_.data(), shape));
    if (direct_) {
      queue_.wait();
      all_to_all(outgoing_.data(), incoming_.data());
    } else {
      outgoing_.copy_to(outgoing_on_host_);
      all_to_all(outgoing_on_host_.data(), incoming_on_host_.data());
      incoming_.copy_from(incoming_on_host_);
    }
    bkma::copy(queue_, view(incoming_.data(), shape),
               layout_.in_memory(view_of(memory_), next, part));
  }

  MPI_Comm communicator_;
  queue queue_;
  place place_;
  detail::block_layout layout_;
  portion portion_;
  int split_;
  bool direct_;
  array<T> memory_;
  array<T> outgoing_;
  array<T> incoming_;
  std::vector<T> outgoing_on_host_;
  std::vector<T> incoming_on_host_;
};

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma::mpi
