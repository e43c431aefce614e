#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace bkma {

enum class error_kind : std::uint8_t {
  invalid_argument,  ///< Found before anything was written.
  out_of_memory,     ///< An array or scratch does not fit the device or the budget.
  device,            ///< The device is absent, or its driver failed.
  broken_reach,      ///< An operator asked for values past the reach that it declared.
  zero_pivot,        ///< A system could not be solved, and its line is now NaN.
};

/// The one exception that bkma throws. The message gives the numbers and a remedy.
class error : public std::runtime_error {
 public:
  error(error_kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  error_kind kind() const noexcept { return kind_; }

 private:
  error_kind kind_;
};

namespace detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(error_kind kind, const Parts&... parts) {
  throw error(kind, concat(parts...));
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(error_kind::invalid_argument, parts...);
}

}  // namespace detail
}  // namespace bkma
