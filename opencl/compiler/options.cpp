#include "options.hpp"

#include "errors.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

namespace bkma::opencl {
namespace {

using llvm::is_contained;
using word_list = llvm::SmallVector<const char*>;

/// Linking takes these too. They only permit, so there they change nothing.
constexpr llvm::StringRef maths_options[] = {
    "-cl-denorms-are-zero", "-cl-no-signed-zeros",   "-cl-no-signed-zeroes",
    "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"};

constexpr llvm::StringRef as_clang_has_them[] = {"-w", "-cl-mad-enable",
                                                 "-cl-single-precision-constant",
                                                 "-cl-fp32-correctly-rounded-divide-sqrt"};

/// These ask for what is always so: line and argument information are kept, code is optimised, and
/// groups are of one size. Or they permit what is never done, such as assuming aliasing away.
constexpr llvm::StringRef without_effect[] = {"-g",
                                              "-nv-line-info",
                                              "-cl-kernel-arg-info",
                                              "-O1",
                                              "-O2",
                                              "-O3",
                                              "-cl-uniform-work-group-size",
                                              "-cl-no-subgroup-ifp",
                                              "-cl-strict-aliasing",
                                              "-cl-nv-verbose"};

constexpr llvm::StringRef own_languages[] = {"CL1.0", "CL1.1", "CL1.2"};
constexpr llvm::StringRef later_languages[] = {"CL2.0", "CL2.1", "CL2.2", "CL3.0", "CL3.1"};

/// Hosts ask for a later language by habit, and opencl.hpp by default. Such a source is read as
/// OpenCL C 1.2, in which each later feature is an error rather than something else. Its tests of
/// `__OPENCL_C_VERSION__` then also choose the code that the device can run.
void choose_language(llvm::StringRef given, build_options& options) {
  const std::string name = given.upper();
  const bool later = is_contained(later_languages, name);
  if (!later && !is_contained(own_languages, name))
    throw option_error("'" + given.str() + "' is not a language of the device, which has CL1.2");
  options.later_language = later ? name : "";
  options.for_clang.push_back("-cl-std=" + (later ? "CL1.2" : name));
}

build_options for_linking(const word_list& words) {
  build_options found;
  bool passes_options_on = false;
  for (const llvm::StringRef word : words) {
    if (word == "-create-library") {
      found.library = true;
    } else if (word == "-enable-link-options") {
      passes_options_on = true;
    } else if (!is_contained(maths_options, word) && !is_contained(without_effect, word)) {
      throw option_error("'" + word.str() + "' is not an option for linking");
    }
  }
  if (passes_options_on && !found.library)
    throw option_error("-enable-link-options needs -create-library");
  return found;
}

build_options for_compiling(const word_list& words) {
  build_options found;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const llvm::StringRef word = words[i];
    const llvm::StringRef name = word.split('=').first;
    const auto take_value = [&]() -> llvm::StringRef {
      const bool apart = name == word && i + 1 < words.size();
      return apart ? words[++i] : word.split('=').second;
    };
    const auto number_up_to = [&](unsigned most) {
      unsigned number = 0;
      if (take_value().getAsInteger(10, number) || number > most)
        throw option_error(name.str() + " needs a number up to " + std::to_string(most));
      return number;
    };
    found.exact_square_root |= word == "-cl-fp32-correctly-rounded-divide-sqrt";
    found.relaxed_maths |= word == "-cl-fast-relaxed-math";
    if (word.startswith("-D") || word.startswith("-U") || word.startswith("-I")) {
      if (word.size() == 2 && ++i == words.size())
        throw option_error(word.str() + " needs a value");
      found.for_clang.push_back(word.take_front(2).str());
      found.for_clang.emplace_back(word.size() == 2 ? words[i] : word.drop_front(2));
    } else if (word == "-cl-opt-disable" || word == "-O0") {
      found.optimise = false;
    } else if (word == "-cl-denorms-are-zero") {
      found.for_clang.emplace_back("-fdenormal-fp-math-f32=preserve-sign");
    } else if (word.startswith("-cl-no-signed-zero") && is_contained(maths_options, word)) {
      found.for_clang.emplace_back("-cl-no-signed-zeros");
    } else if (is_contained(maths_options, word) || is_contained(as_clang_has_them, word) ||
               (word.startswith("-W") && !word.contains(','))) {
      found.for_clang.emplace_back(word);
    } else if (name == "-cl-std" || name == "-cl-nv-cstd") {
      choose_language(take_value(), found);
    } else if (name == "-cl-nv-arch") {
      // The code is always for the device's own architecture.
      if (!take_value().startswith("sm_"))
        throw option_error(name.str() + " needs a name such as sm_90");
    } else if (name == "-cl-nv-maxrregcount") {
      found.registers = number_up_to(255);
    } else if (name == "-cl-nv-opt-level") {
      found.assembler_level = number_up_to(highest_assembler_level);
    } else if (!is_contained(without_effect, word)) {
      throw option_error("'" + word.str() + "' is not an option of this driver");
    }
  }
  return found;
}

}  // namespace

build_options parse_options(const std::string& text, compiler_step step) {
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  word_list words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  if (step == compiler_step::link) return for_linking(words);
  // For programs that cannot be changed.
  llvm::cl::TokenizeGNUCommandLine(llvm::sys::Process::GetEnv("BKMA_OPENCL_OPTIONS").value_or(""),
                                   saver, words);
  return for_compiling(words);
}

}  // namespace bkma::opencl
