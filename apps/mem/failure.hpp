#pragma once

#include "common/failure.hpp"

namespace bkma::mem {

using apps::fail;

}  // namespace bkma::mem
