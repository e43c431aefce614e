// The run time is compiled with every file that has an operator, and a std::vector instantiates
// dozens of functions for each element type. These lists share their code, and so compile faster.
#pragma once

#include <bkma/core/error.hpp>

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <new>

namespace bkma::detail {

/// Bytes that can grow, aligned as `new` aligns them.
class byte_buffer {
 public:
  static constexpr std::size_t alignment = alignof(std::max_align_t);

  byte_buffer() = default;
  byte_buffer(const byte_buffer& other) { append(other.data_, other.size_); }
  byte_buffer(byte_buffer&& other) noexcept
      : data_(other.data_), size_(other.size_), capacity_(other.capacity_) {
    other.data_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  ~byte_buffer() { ::operator delete(data_); }

  byte_buffer& operator=(const byte_buffer& other) {
    if (this == &other) return *this;
    clear();
    append(other.data_, other.size_);
    return *this;
  }

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }

  /// Returns where the new bytes start. They are not initialised.
  __attribute__((noinline)) std::byte* extend(std::size_t bytes) {
    if (size_ + bytes > capacity_) {
      const std::size_t capacity = 2 * (size_ + bytes);
      auto* larger = static_cast<std::byte*>(::operator new(capacity));
      if (size_ > 0) std::memcpy(larger, data_, size_);
      ::operator delete(data_);
      data_ = larger;
      capacity_ = capacity;
    }
    size_ += bytes;
    return data_ + size_ - bytes;
  }

  __attribute__((noinline)) void append(const void* from, std::size_t bytes) {
    if (bytes > 0) std::memcpy(extend(bytes), from, bytes);
  }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// A sequence of values that can be copied as bytes.
template <class T>
class plain_list {
 public:
  plain_list() = default;
  plain_list(std::initializer_list<T> values) {
    bytes_.append(static_cast<const void*>(values.begin()), values.size() * each);
  }

  /// The value must not be one of this list's own.
  void push_back(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= byte_buffer::alignment);
    bytes_.append(static_cast<const void*>(&value), each);
  }

  void clear() { bytes_.clear(); }

  std::size_t size() const { return bytes_.size() / each; }
  bool empty() const { return bytes_.size() == 0; }
  const T* begin() const { return reinterpret_cast<const T*>(bytes_.data()); }
  const T* end() const { return begin() + size(); }
  T* begin() { return reinterpret_cast<T*>(bytes_.data()); }
  T* end() { return begin() + size(); }
  const T& operator[](std::size_t k) const { return begin()[k]; }
  T& operator[](std::size_t k) { return begin()[k]; }
  const T& back() const { return end()[-1]; }

 private:
  static constexpr std::size_t each = sizeof(T);  // NOLINT(bugprone-sizeof-expression)

  byte_buffer bytes_;
};

}  // namespace bkma::detail
