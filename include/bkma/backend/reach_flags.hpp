// A GPU finds a broken reach after the call has returned, and says so by setting a word. Each host
// thread's kernels get a word of their own, so that the error reaches the thread that caused it.
#pragma once

#include <bkma/backend/device.hpp>

#include <pthread.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace bkma::detail {

/// Expires when the calling thread ends.
inline std::weak_ptr<void> life_of_this_thread() {
  // The destructor of a static object may still use a queue after that.
  static thread_local bool ended = false;
  struct life {
    ~life() { ended = true; }
    std::shared_ptr<void> token = std::make_shared<char>();
  };
  if (ended) return {};
  static thread_local const life mine;
  return mine.token;
}

class reach_flags : public reach_reports {
 public:
  /// All are allocated with the device, because running a plan may not allocate there.
  static constexpr std::size_t count = 256;
  static constexpr index bytes = count * sizeof(unsigned);

  /// `words` are `count` zeros that kernels can write.
  explicit reach_flags(std::shared_ptr<void> words) : words_(std::move(words)) {}

  /// Words that were never used go first, since a thread that has ended may have kernels running.
  /// With more live threads than words, the rest share the last.
  unsigned* for_this_thread() override {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find_if(owners_, &owner::is_this_thread);
    if (found == owners_.end()) {
      if (owners_.size() < count - 1) {
        found = owners_.emplace(owners_.end());
      } else {
        found = std::ranges::find_if(owners_, &owner::has_ended);
      }
      if (found == owners_.end()) return words() + count - 1;
      *found = {pthread_self(), life_of_this_thread()};
    }
    return words() + (found - owners_.begin());
  }

  /// Reads and clears this thread's word, or else that of a thread which has ended and so cannot be
  /// told. With `for_others`, a thread that has run nothing here is taken to wait for those that
  /// have, as the owner of a pool of threads does, and hears of them all.
  culprit take(bool for_others) override {
    const std::scoped_lock lock(mutex_);
    const unsigned* seen = read();
    const auto took = [&](std::size_t word) {
      if (__atomic_load_n(seen + word, __ATOMIC_RELAXED) == 0) return false;
      clear(word);
      return true;
    };
    const auto own = static_cast<std::size_t>(
        std::ranges::find_if(owners_, &owner::is_this_thread) - owners_.begin());
    const bool has_word = own < owners_.size();
    if (has_word && took(own)) return culprit::this_thread;
    for (std::size_t word = 0; word < owners_.size(); ++word) {
      if (((for_others && !has_word) || owners_[word].has_ended()) && took(word))
        return culprit::another_thread;
    }
    return took(count - 1) ? culprit::another_thread : culprit::nobody;
  }

 protected:
  unsigned* words() const { return static_cast<unsigned*>(words_.get()); }

  /// Most back ends keep the words where the host can reach them.
  virtual const unsigned* read() { return words(); }
  virtual void clear(std::size_t word) { __atomic_store_n(words() + word, 0U, __ATOMIC_RELAXED); }

 private:
  struct owner {
    bool has_ended() const { return life.expired(); }
    /// A new thread may get the identifier of one that has ended.
    bool is_this_thread() const {
      return pthread_equal(thread, pthread_self()) != 0 && !has_ended();
    }

    pthread_t thread;
    std::weak_ptr<void> life;
  };

  std::shared_ptr<void> words_;
  std::mutex mutex_;
  /// Of the first words, in order.
  std::vector<owner> owners_;
};

}  // namespace bkma::detail
