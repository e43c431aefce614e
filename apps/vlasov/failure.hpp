#pragma once

#include "common/failure.hpp"

namespace vlasov {

using apps::fail;

}  // namespace vlasov
