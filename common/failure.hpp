#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace apps {

/// Ends the run with a message for the user.
template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw std::runtime_error(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace apps
