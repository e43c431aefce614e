// What the command prints.
#pragma once

#include "job.hpp"

namespace vlasov {

void print_case(const plasma_case& run, bool as_json);

/// Warnings go to standard error.
void print_report(const job& work, const outcome& found, const processes& all, bool as_json);

}  // namespace vlasov
