// What LLVM 16 would print wrongly in PTX.
#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// It leaves out the fourth lane of a constant vector of three, which shifts all that follows.
void pad_constant_vectors(llvm::Module& module);

/// PTX has only ASCII names, and reserves some.
void give_internals_safe_names(llvm::Module& module);

}  // namespace bkma::opencl
