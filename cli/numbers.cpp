#include "numbers.hpp"

#include "common/failure.hpp"

#include <charconv>
#include <cmath>

namespace bkma::cli {
namespace {

template <class Number>
Number parse(const std::string& what, const std::string& text, const char* wanted) {
  Number value{};
  const char* last = text.data() + text.size();
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  const auto [end, status] = std::from_chars(text.data() + (plus ? 1 : 0), last, value);
  if (status == std::errc::result_out_of_range) apps::fail("{} is {}, which overflows", what, text);
  if (status != std::errc{} || end != last || !std::isfinite(value)) {
    apps::fail("{} is '{}', but must be {}", what, text, wanted);
  }
  return value;
}

}  // namespace

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

index parse_count(const std::string& what, const std::string& text) {
  const auto count = parse<index>(what, text, "a positive whole number, such as 1024");
  if (count < 1) apps::fail("{} is {}, but must be positive", what, count);
  return count;
}

double parse_real(const std::string& what, const std::string& text) {
  return parse<double>(what, text, "a finite number, such as 0.001 or 1e-3");
}

}  // namespace bkma::cli
