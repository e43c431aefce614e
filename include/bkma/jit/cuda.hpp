// What kernels that NVRTC compiles are built on.
#pragma once

#include <bkma/backend/cuda/group.hpp>
#include <bkma/jit/carrier.hpp>
#include <bkma/jit/outline.hpp>
#include <bkma/kernel/gpu/kernels.hpp>

namespace bkma::detail::jit {

using any_team = gpu::team<cuda::group>;

/// The program puts a kernel's bytes together itself, and says here where it takes the operators to
/// start and to end.
template <class Kernel, index Start, index End>
struct laid_out {
  static_assert(BKMA_DETAIL_OFFSET(Kernel, operators) == Start &&
                    sizeof(Kernel) == round_up(End, alignof(Kernel)),
                "bkma's headers do not match its extension module; install the package again");
  using kernel = Kernel;
};

}  // namespace bkma::detail::jit
