// Instructions that LLVM 16 would choose badly for NVPTX.
#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// libdevice rounds with an intrinsic whose ties go to even, but which LLVM's optimiser takes for
/// `round`. That makes `tgamma(0.5)` negative.
void keep_rounding_to_even(llvm::Module& module);

/// The optimiser would turn the integer `a * b + a`, one instruction here, into `a * (b + 1)`, two.
/// So until it is done, that product is a fixed-point one with no fraction, which it can still
/// fold.
void hide_products_in_sums(llvm::Module& module);
void reveal_products(llvm::Module& module);

// These follow the optimiser, which cannot see into them, and need scalars.

/// clang marks the divisions that may be 2.5 ulp off. `div.full` is within 2, and much shorter.
void relax_divisions(llvm::Module& module);

/// LLVM converts a signed true, which is -1, to +1.
void convert_signed_truths(llvm::Module& module);

/// LLVM's 64-bit rotation gives 0 for an amount past 64, and it drops the program's own mask.
void expand_wide_funnel_shifts(llvm::Module& module);

}  // namespace bkma::opencl
