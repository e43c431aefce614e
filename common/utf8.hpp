#pragma once

#include <string>
#include <string_view>

namespace apps {

inline constexpr std::string_view replacement_character = "\uFFFD";

/// The text, with U+FFFD for each stray byte and each character that breaks off.
inline std::string valid_utf8(std::string_view text) {
  struct form {
    unsigned char first_low, first_high, second_low, second_high;
    std::size_t bytes;
  };
  // The second byte's range rules out overlong forms, surrogates, and values past U+10FFFF.
  constexpr form forms[] = {
      {0x00, 0x7F, 0, 0, 1},       {0xC2, 0xDF, 0x80, 0xBF, 2}, {0xE0, 0xE0, 0xA0, 0xBF, 3},
      {0xE1, 0xEC, 0x80, 0xBF, 3}, {0xED, 0xED, 0x80, 0x9F, 3}, {0xEE, 0xEF, 0x80, 0xBF, 3},
      {0xF0, 0xF0, 0x90, 0xBF, 4}, {0xF1, 0xF3, 0x80, 0xBF, 4}, {0xF4, 0xF4, 0x80, 0x8F, 4}};
  const auto byte_is_in = [&text](std::size_t k, unsigned char low, unsigned char high) {
    if (k >= text.size()) return false;
    const auto byte = static_cast<unsigned char>(text[k]);
    return low <= byte && byte <= high;
  };
  std::string valid;
  while (!text.empty()) {
    std::size_t read = 1;
    bool whole = false;
    for (const form& each : forms) {
      if (!byte_is_in(0, each.first_low, each.first_high)) continue;
      if (each.bytes > 1 && byte_is_in(1, each.second_low, each.second_high)) {
        read = 2;
        while (read < each.bytes && byte_is_in(read, 0x80, 0xBF)) ++read;
      }
      whole = read == each.bytes;
    }
    valid += whole ? text.substr(0, read) : replacement_character;
    text.remove_prefix(read);
  }
  return valid;
}

}  // namespace apps
