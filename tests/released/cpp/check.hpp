// What the released programs share. They need no test library, so every compiler builds them.
#pragma once

#include <bkma/bkma.hpp>

#include <cmath>
#include <cstdio>
#include <exception>
#include <optional>
#include <vector>

#define CHECK(...) released::check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

namespace released {

using values = std::vector<double>;

/// The exit status of a program whose device is absent.
inline constexpr int skipped = 77;

inline int checks = 0;
inline int failures = 0;

inline void check(bool holds, const char* claim, const char* file, int line) {
  ++checks;
  if (holds) return;
  ++failures;
  std::printf("%s:%d: failed: %s\n", file, line, claim);
}

template <class T>
bool near(const std::vector<T>& found, const values& expected, double tolerance = 1e-12) {
  bool same = found.size() == expected.size();
  for (std::size_t i = 0; same && i < found.size(); ++i) {
    const auto value = static_cast<double>(found[i]);
    same = std::abs(value - expected[i]) <= tolerance * (1 + std::abs(expected[i]));
    if (!same) std::printf("element %zu is %.17g, and not %.17g\n", i, value, expected[i]);
  }
  return same;
}

template <class T>
bool holds(const bkma::array<T>& found, const values& expected, double tolerance = 1e-12) {
  return near(found.to_vector(), expected, tolerance);
}

inline bkma::array<double> array_of(const bkma::queue& queue, const values& line) {
  return {queue, {static_cast<bkma::index>(line.size())}, line};
}

/// The kind of error that `action` throws, if it throws one.
template <class Action>
std::optional<bkma::error_kind> error_of(const Action& action) {
  try {
    action();
  } catch (const bkma::error& failure) {
    return failure.kind();
  }
  return std::nullopt;
}

/// Runs `body` on the device that the program's argument names, and returns the exit status.
template <class Open, class Body>
int run_checks(int count, char** arguments, const Open& open, const Body& body) try {
  const char* device = count > 1 ? arguments[1] : "auto";
  if (error_of([&] { open(device); }) == bkma::error_kind::device) {
    std::printf("skipped: there is no device '%s'\n", device);
    return skipped;
  }
  const bkma::queue queue = open(device);
  body(queue);
  std::printf("%d of %d checks failed on %s\n", failures, checks, queue.name().c_str());
  return failures == 0 && checks > 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::printf("failed: %s\n", failure.what());
  return 1;
}

}  // namespace released
