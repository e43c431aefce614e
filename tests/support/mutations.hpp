// Damaged copies of a valid file, for the property tests of parsers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace bkma::test {

/// A seed gives the same texts with every compiler and standard library.
class text_mutator {
 public:
  /// `words` are the format's own keys and signs, to be put in where they do not belong.
  explicit text_mutator(std::uint64_t seed, std::vector<std::string> words = {})
      : random_(seed), words_(std::move(words)) {
    words_.insert(words_.end(), signs.begin(), signs.end());
  }

  /// The text after one to three random edits.
  std::string operator()(std::string text) {
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) edit(text);
    return text;
  }

 private:
  static constexpr std::array signs{"\n", "\r", "\r\n", "\t", " ", ",",  ":",    "=",
                                    "#",  ";",  "\"",   "'",  "[", "]",  "{",    "}",
                                    "<",  ">",  "&",    "*",  "-", "\\", "\xff", "\xef\xbb\xbf"};
  static constexpr std::array numbers{
      "0",     "-0",     "-1",  "1",    "0.5",  "1,5",        "1e308",       "-1e308",
      "1e999", "1e-320", "nan", "inf",  ".nan", "2147483648", "-2147483649", "9223372036854775808",
      "0x10",  "1d3",    "1e",  "1e18", ""};

  std::size_t below(std::size_t end) { return static_cast<std::size_t>(random_() % end); }

  /// Where the line that holds `at` starts, and its length with its end.
  static std::pair<std::size_t, std::size_t> line_at(const std::string& text, std::size_t at) {
    const std::size_t first = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
    return {first, std::min(text.find('\n', at), text.size()) + 1 - first};
  }

  void replace_next_number(std::string& text, std::size_t from) {
    const std::size_t digit = text.find_first_of("0123456789", from);
    if (digit == std::string::npos) return;
    constexpr std::string_view of_number = "0123456789.eE+-";
    const std::size_t first = text.find_last_not_of(of_number, digit) + 1;
    text.replace(first, text.find_first_not_of(of_number, digit) - first,
                 numbers[below(numbers.size())]);
  }

  void edit(std::string& text) {
    const std::size_t at = below(text.size() + 1);
    const auto [line_start, line_length] = line_at(text, at);
    const std::string line = text.substr(line_start, line_length);
    switch (below(10)) {
      case 0: text.resize(at); break;
      case 1: text.erase(at, 1 + below(8)); break;
      case 2: text.replace(at, 1, 1, static_cast<char>(below(256))); break;
      case 3: text.insert(at, words_[below(words_.size())]); break;
      case 4: text.insert(line_start, words_[below(words_.size())]); break;
      case 5: text.erase(line_start, line_length); break;
      case 6: text.erase(line_start, line_length); [[fallthrough]];
      case 7: text.insert(line_at(text, below(text.size() + 1)).first, line); break;
      default: replace_next_number(text, at);
    }
  }

  std::mt19937_64 random_;
  std::vector<std::string> words_;
};

}  // namespace bkma::test
