// Builds and runs a kernel with each toolchain, and says what came of it.
#pragma once

#include "machine.hpp"

namespace bkma::cli::doctor {

/// They all run at once, so that one that hangs costs the others nothing.
std::vector<finding> try_everything(workshop& shop, const machine& here);

}  // namespace bkma::cli::doctor
