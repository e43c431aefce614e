#pragma once

#include <common/request.hpp>

namespace bkma::opencl {

struct build_options {
  std::vector<std::string> for_clang;
  /// The language that was asked for, such as CL2.0, if the source is read as OpenCL C 1.2 instead.
  std::string later_language;
  bool optimise = true;
  std::optional<unsigned> assembler_level;
  bool exact_square_root = false;
  bool relaxed_maths = false;
  bool library = false;
  /// For each work item, or 0 for no limit.
  unsigned registers = 0;
};

/// The specification's options, NVIDIA's, and those for warnings and optimisation that C compilers
/// share. Others never reach clang.
build_options parse_options(const std::string& text, compiler_step step);

}  // namespace bkma::opencl
