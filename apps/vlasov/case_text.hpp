#pragma once

#include "plasma_case.hpp"

namespace vlasov {

/// A case file that gives this case again, with a line for each key. What the case does not use is
/// left out. The lines from `steps` on do not change the solution.
std::string as_case_file(const plasma_case& run);

}  // namespace vlasov
