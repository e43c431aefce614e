// Numbers as users type them. Anything left over after one is an error, never ignored.
#pragma once

#include <bkma/core/config.hpp>

#include <string>

namespace bkma::cli {

std::string trimmed(const std::string& text);

/// A whole number of 1 or more. `what` names it in the error.
index parse_count(const std::string& what, const std::string& text);

/// A finite number.
double parse_real(const std::string& what, const std::string& text);

}  // namespace bkma::cli
