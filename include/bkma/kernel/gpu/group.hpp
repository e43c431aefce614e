// All that a GPU kernel may ask of the hardware. Each back end has a class that models it.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail::gpu {

template <class Given, class Wanted>
concept exactly = std::is_same_v<Given, Wanted>;

/// A group is a thread block in CUDA and a work-group in SYCL. A sub-group is a warp. Memory on
/// chip is CUDA's shared memory. The memory functions take any element type: float stands for it.
template <class Group>
concept thread_group = requires(const Group& group, float* to, const float* from, int number) {
  /// The group's number in its launch, this thread's in its group, and how many threads that has.
  { group.id() } -> exactly<index>;
  { group.thread() } -> exactly<int>;
  { group.size() } -> exactly<int>;
  { group.subgroup_size() } -> exactly<int>;

  /// Waits for all threads of the group, or of the sub-group, and makes their writes visible.
  group.barrier();
  group.subgroup_barrier();
  /// The value that lane `number` of this sub-group passed. All its lanes must call.
  { group.shuffle(*from, number) } -> exactly<float>;

  /// The group's memory, aligned to 16 bytes or more. It starts with any content.
  { group.on_chip() } -> exactly<std::byte*>;

  /// Copies one element, or 16 aligned bytes of them, in one access.
  group.template copy<4>(to, from);
  /// Stores two elements, aligned to their total size, in one access.
  group.store_pair(to, *from, *from);
  /// A hint to bring the memory `number` bytes past an address into the cache. It need not exist.
  group.prefetch(from, index{number});

  /// Starts a copy from device memory to the chip. Unless `asynchronous`, it is done on return.
  { +Group::asynchronous } -> exactly<int>;
  group.template start_copy<4>(to, from);
  /// The same for an aligned word of 16 bytes, of which only the first `number` elements may be
  /// read.
  /// Closes the batch of copies that this thread has started since the last call.
  group.commit_copies();
  /// Waits for all of this thread's batches but the newest `number`, which is at most 2.
  group.wait_copies(number);
};

/// What the groups of a device with `groups_can_wait` have besides. A word is in device memory.
template <class Group>
concept waiting_group = requires(const Group& group, unsigned* word) {
  /// Adds 1 to the word, and returns what it was.
  { group.take_ticket(word) } -> exactly<unsigned>;
  /// Sets the word to 1. A thread that finds it so sees all the writes that this one has seen.
  group.raise(word);
  group.await(word);
};

}  // namespace bkma::detail::gpu
