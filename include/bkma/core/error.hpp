#pragma once

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <type_traits>

// For host code that runs once for each plan, or less. Compilers spend little time on it.
#define BKMA_DETAIL_RARE __attribute__((cold, noinline)) inline

namespace bkma {

/// What went wrong, from `error::kind`.
enum class error_kind : std::uint8_t {
  /// A bad axis, shape or option, or arguments that overlap. Nothing was written.
  invalid_argument,
  /// An array or scratch does not fit the device or the budget. Nothing was written.
  out_of_memory,
  /// The device is absent, or its driver failed.
  device,
  /// An operator read further from its point than the `reach` that it declared.
  broken_reach,
  /// A linear system was singular, so it could not be solved.
  zero_pivot,
};

/// The one exception that bkma throws, in release builds too. `what()` gives the numbers that were
/// wrong, and a remedy.
class error : public std::runtime_error {
 public:
  /// Makes an error, as a composite step of your own may do.
  error(error_kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  /// What went wrong.
  error_kind kind() const noexcept { return kind_; }

 private:
  error_kind kind_;
};

namespace detail {

/// A word or a number of a message. Messages are put together out of line, because a template for
/// each would be a large share of the time that a file takes to compile.
class message_part {
 public:
  message_part(const char* text) : text_(text) {}
  message_part(std::string_view text) : text_(text) {}
  message_part(const std::string& text) : text_(text) {}

  template <class Real>
    requires std::is_floating_point_v<Real>
  message_part(Real number) : kind_(kind::real), real_(static_cast<double>(number)) {}

  template <class Integer>
    requires std::is_integral_v<Integer>
  message_part(Integer number) : kind_(kind::integer), integer_(static_cast<long long>(number)) {}

  void append_to(std::string& message) const {
    // The largest double has 309 digits before its point.
    char number[320];
    int length = 0;
    if (kind_ == kind::integer) length = std::snprintf(number, sizeof number, "%lld", integer_);
    if (kind_ == kind::real) length = std::snprintf(number, sizeof number, "%f", real_);
    message.append(number, static_cast<std::size_t>(length)).append(text_.data(), text_.size());
  }

 private:
  enum class kind : std::uint8_t { text, integer, real };

  kind kind_ = kind::text;
  std::string_view text_;
  long long integer_ = 0;
  double real_ = 0;
};

BKMA_DETAIL_RARE std::string join(std::initializer_list<message_part> parts) {
  std::string message;
  for (const message_part& part : parts) part.append_to(message);
  return message;
}

[[noreturn]] BKMA_DETAIL_RARE void throw_error(error_kind kind,
                                               std::initializer_list<message_part> parts) {
  throw error(kind, join(parts));
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  return join({parts...});
}

template <class... Parts>
[[noreturn]] void fail(error_kind kind, const Parts&... parts) {
  throw_error(kind, {parts...});
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw_error(error_kind::invalid_argument, {parts...});
}

}  // namespace detail
}  // namespace bkma
