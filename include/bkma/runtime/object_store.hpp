#pragma once

#include <bkma/runtime/plain_list.hpp>

namespace bkma::detail {

/// Owns objects of any types, so that the parts of a plan can refer to each other by plain
/// pointers. They are destroyed together, the newest first.
class object_store {
 public:
  object_store() = default;
  object_store(const object_store&) = delete;
  object_store& operator=(const object_store&) = delete;

  BKMA_DETAIL_RARE ~object_store() {
    for (std::size_t k = entries_.size(); k > 0; --k)
      entries_[k - 1].destroy(entries_[k - 1].object);
  }

  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    // The entry comes first: if there were no memory for it, the object would have no owner.
    const std::size_t place = entries_.size();
    entries_.push_back({nullptr, destroy<T>});
    T* made = new T(static_cast<Arguments&&>(arguments)...);
    entries_[place].object = made;
    return *made;
  }

 private:
  struct entry {
    void* object;
    void (*destroy)(void*);
  };

  template <class T>
  static void destroy(void* object) {
    delete static_cast<T*>(object);
  }

  plain_list<entry> entries_;
};

}  // namespace bkma::detail
