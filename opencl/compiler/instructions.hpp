// Instructions that LLVM 16 would choose badly for NVPTX.
#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// libdevice rounds with an intrinsic whose ties go to even, but which LLVM's optimiser takes for
/// `round`. That makes `tgamma(0.5)` negative.
void keep_rounding_to_even(llvm::Module& module);

// These follow the optimiser, which cannot see into them, and need scalars.

/// clang marks the divisions that may be 2.5 ulp off. `div.full` is within 2, and much shorter.
void relax_divisions(llvm::Module& module);

/// LLVM's 64-bit rotation gives 0 for an amount past 64, and it drops the program's own mask.
void expand_wide_funnel_shifts(llvm::Module& module);

}  // namespace bkma::opencl
