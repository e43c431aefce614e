// Entry points are written as functions that throw. `entry<function>` gives one OpenCL's form:
//
//   void f(A...)      cl_int f(A...)
//   T* f(A...)        T* f(A..., cl_int* status)
//   answer f(A...)    cl_int f(A..., size_t room, void* value, size_t* size)
#pragma once

#include <driver/error.hpp>

#include <CL/cl_icd.h>

#include <algorithm>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace bkma::opencl {

/// What a `clGet...Info` returns.
class answer {
 public:
  answer(const std::string& text) : answer(std::span(text.c_str(), text.size() + 1)) {}
  answer(const char* text) : answer(std::string(text)) {}

  template <class T, std::size_t Extent>
  explicit answer(std::span<T, Extent> values)
      : bytes_(std::as_bytes(values).begin(), std::as_bytes(values).end()) {}

  void write(std::size_t room, void* value, std::size_t* size) const {
    require(value == nullptr || room >= bytes_.size(), CL_INVALID_VALUE);
    if (value != nullptr) std::ranges::copy(bytes_, static_cast<std::byte*>(value));
    if (size != nullptr) *size = bytes_.size();
  }

 private:
  std::vector<std::byte> bytes_;
};

/// The type is always spelt out, as the specification fixes it.
template <class T>
answer as(std::type_identity_t<T> value) {
  return answer(std::span(&value, 1));
}

template <class T, class Values>
answer list_of(const Values& values) {
  const std::vector<T> converted(values.begin(), values.end());
  return answer(std::span(converted));
}

/// An array and its length, which must both be given or both be left out.
template <class T>
std::span<T> optional_array(T* values, std::size_t count, cl_int invalid = CL_INVALID_VALUE) {
  require((values == nullptr) == (count == 0), invalid);
  return {values, count};
}

template <class T>
std::span<T> required_array(T* values, std::size_t count) {
  require(values != nullptr && count > 0, CL_INVALID_VALUE);
  return {values, count};
}

template <auto Function>
struct adapter;

template <class... Arguments, void (*Function)(Arguments...)>
struct adapter<Function> {
  static cl_int call(Arguments... arguments) {
    return status_of([&] { Function(arguments...); });
  }
};

template <class Made, class... Arguments, Made* (*Function)(Arguments...)>
struct adapter<Function> {
  static Made* call(Arguments... arguments, cl_int* status) {
    Made* made = nullptr;
    const cl_int code = status_of([&] { made = Function(arguments...); });
    if (status != nullptr) *status = code;
    return made;
  }
};

template <class... Arguments, answer (*Function)(Arguments...)>
struct adapter<Function> {
  static cl_int call(Arguments... arguments, std::size_t room, void* value, std::size_t* size) {
    return status_of([&] { Function(arguments...).write(room, value, size); });
  }
};

template <auto Function>
inline constexpr auto entry = &adapter<Function>::call;

template <class Object>
void retain(typename Object::handle given) {
  Object::from(given)->retain();
}

template <class Object>
void release(typename Object::handle given) {
  Object::from(given)->release();
}

// Each file of this folder fills its part of the table.
void add_platform_calls(cl_icd_dispatch& table);
void add_device_calls(cl_icd_dispatch& table);
void add_context_calls(cl_icd_dispatch& table);
void add_queue_calls(cl_icd_dispatch& table);
void add_event_calls(cl_icd_dispatch& table);
void add_buffer_calls(cl_icd_dispatch& table);
void add_transfer_calls(cl_icd_dispatch& table);
void add_program_calls(cl_icd_dispatch& table);
void add_kernel_calls(cl_icd_dispatch& table);
void add_unsupported_calls(cl_icd_dispatch& table);

}  // namespace bkma::opencl
