// What the compiler is asked, and how it is run. It is a process of its own, so that LLVM stays out
// of the user's: it can neither clash with another platform's copy there, nor abort the program.
#pragma once

#include "image.hpp"

#include <filesystem>
#include <map>

namespace bkma::opencl {

enum class compiler_step : std::uint8_t { build, compile, link };

struct request {
  compiler_step step = compiler_step::build;
  int architecture = oldest_architecture;
  std::string options;
  /// The source, for the steps that have one, and its file if it came from one.
  std::string source;
  std::string file;
  std::map<std::string, std::string> headers;
  /// Bitcode, in place of a source.
  std::vector<std::string> objects;
};

struct reply {
  std::optional<image> made;
  bool bad_options = false;
  std::string log;
};

/// The compiler writes this in place of a binary.
inline constexpr std::string_view bad_options_reply = "bad options";

request parse_request(std::string_view bytes);

/// `driver` is the path of libbkma-opencl.so, beside which the compiler is installed.
reply run_compiler(const std::filesystem::path& driver, const request& asked);

}  // namespace bkma::opencl
