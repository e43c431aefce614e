// A compiled program, and its form as bytes: a program binary, or an entry of the cache.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bkma::opencl {

inline constexpr int oldest_architecture = 60;
inline constexpr unsigned highest_assembler_level = 4;

enum class address_space : std::uint8_t { value, global, constant, local };

struct parameter {
  address_space space = address_space::value;
  /// As `clSetKernelArg` takes it. That of a `__local` pointer is the caller's to choose.
  std::size_t bytes = 0;
  std::string name;
  std::string type;
  std::string qualifiers;
};

struct kernel_signature {
  std::string name;
  std::string attributes;
  std::vector<parameter> parameters;
  /// Zeros, if any size serves.
  std::array<std::size_t, 3> required_group{};
};

enum class image_kind : std::uint8_t { object, library, executable };

struct image {
  image_kind kind = image_kind::object;
  /// PTX for an executable, and otherwise LLVM bitcode, which suits every card.
  std::string code;
  /// The oldest card that can run it: 90 for sm_90.
  int architecture = 0;
  /// How hard CUDA is to optimise the PTX.
  unsigned assembler_level = highest_assembler_level;
  bool prints = false;
  std::vector<kernel_signature> kernels;
};

std::string to_binary(const image& compiled);

/// Nothing, if the bytes are damaged or are not ours.
std::optional<image> from_binary(std::string_view binary);

}  // namespace bkma::opencl
