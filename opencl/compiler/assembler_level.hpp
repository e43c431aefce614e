#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// The highest, unless a stretch of code has far more live values than there are registers. CUDA's
/// scheduler then only adds to the spills, and at level 1 the kernel both builds and runs sooner.
unsigned best_assembler_level(const llvm::Module& module);

}  // namespace bkma::opencl
