#pragma once

#include "settings.hpp"

namespace vlasov {

/// Checks what was given, and fills in the rest so that the fitted rate is right.
plasma_case resolve(const settings& given);

/// Throws unless a run of `stored` may go on as `wanted`.
void check_continues(const plasma_case& stored, const plasma_case& wanted);

}  // namespace vlasov
