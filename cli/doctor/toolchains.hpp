// The toolchains that the doctor tries: how each builds a kernel, and what mends it.
#pragma once

#include "machine.hpp"

namespace bkma::cli::doctor {

struct toolchain {
  std::string name;
  /// Empty if it is not installed.
  std::optional<std::filesystem::path> compiler;
  arguments flags;
  const char* file;
  std::string_view source;
  /// Of the driver that it needs.
  std::optional<diagnosis> fault;

  /// The remedies for a part of it that is missing, for a rejected architecture, and for a kernel
  /// that ran on the host though the driver is sound.
  std::string install;
  std::string other_architecture;
  std::string plugin;

  arguments command(const std::string& program) const;
  std::string compile_line() const;
};

/// The first is GCC as a newcomer calls it, and the second is GCC with the flags that it needs.
std::vector<toolchain> toolchains_for(const machine& here);

}  // namespace bkma::cli::doctor
