// The parts of XLA's foreign function interface that bkma reads, as its C ABI lays them out in
// version 0.3. Declaring them here lets the package be built where there is no JAX.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bkma::python::xla {

inline constexpr int major_version = 0;
inline constexpr int minor_version = 3;

struct extension {
  static constexpr int metadata = 1;

  std::size_t bytes;
  int kind;
  extension* next;
};

/// Each of the following starts with this.
struct header {
  std::size_t bytes;
  extension* extensions = nullptr;
};

struct version {
  header head;
  int major;
  int minor;
};

/// What XLA asks of a handler before it first calls it.
struct metadata_query {
  struct answer {
    std::size_t bytes;
    version written_for;
    std::uint32_t traits;
  };

  extension head;
  answer* given;
};

struct array {
  header head;
  int element;
  void* data;
  std::int64_t rank;
  const std::int64_t* extents;
};

struct array_list {
  header head;
  std::int64_t count;
  const int* kinds;
  const array* const* arrays;
};

struct text {
  const char* characters;
  std::size_t length;
};

/// Ours are all text.
struct attribute_list {
  header head;
  std::int64_t count;
  const int* kinds;
  const text* const* names;
  const text* const* values;
};

struct new_error {
  static constexpr int unknown = 2;

  header head;
  const char* message;
  int code;
};

template <class Answer>
struct question {
  header head;
  void* context;
  Answer answer;
};

/// Each function returns an error, or null.
struct services {
  header head;
  version offered;
  const void* internal;
  void* (*make_error)(new_error*);
  const void* unused_before_stream[3];
  void* (*find_stream)(question<void*>*);
  const void* unused_before_device[12];
  void* (*find_device)(question<std::int32_t>*);
};

struct call_frame {
  header head;
  const services* api;
  void* context;
  int stage;
  array_list arguments;
  array_list results;
  attribute_list attributes;
};

}  // namespace bkma::python::xla
