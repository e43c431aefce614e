#pragma once

#include <common/request.hpp>

namespace bkma::opencl {

struct build_options {
  std::vector<std::string> for_clang;
  bool optimise = true;
  std::optional<unsigned> assembler_level;
  bool exact_square_root = false;
  bool relaxed_maths = false;
  bool library = false;
  /// For each work item, or 0 for no limit.
  unsigned registers = 0;
};

/// Only the specification's options and NVIDIA's are known: others never reach clang.
build_options parse_options(const std::string& text, compiler_step step);

}  // namespace bkma::opencl
