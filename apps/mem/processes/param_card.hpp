// The model's parameters, as MadGraph keeps them in an SLHA file.
#pragma once

#include <cctype>
#include <cmath>
#include <fstream>
#include <locale>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bkma::mem {

/// Numbers by block and code. A width is in the block "decay". Errors are `std::runtime_error`.
class param_card {
 public:
  /// The defaults of MadGraph's model `sm`.
  param_card()
      : source_("the default param_card"),
        values_{{{"mass", 5}, 4.7},           {{"mass", 6}, 173},
                {{"mass", 15}, 1.777},        {{"mass", 23}, 91.188},
                {{"mass", 25}, 125},          {{"decay", 6}, 1.4915},
                {{"decay", 23}, 2.441404},    {{"decay", 24}, 2.0476},
                {{"decay", 25}, 6.382339e-3}, {{"yukawa", 5}, 4.7},
                {{"yukawa", 6}, 173},         {{"yukawa", 15}, 1.777},
                {{"sminputs", 1}, 132.507},   {{"sminputs", 2}, 1.16639e-5},
                {{"sminputs", 3}, 0.118}} {}

  /// Holds only what the file gives: a missing entry is an error when it is asked for.
  static param_card read(const std::string& path) {
    std::istringstream file(text_of(path));
    param_card card;
    card.source_ = path;
    card.values_.clear();
    std::string block;
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
      if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
      try {
        card.read_line(words_of(line), block);
      } catch (const std::invalid_argument& cause) {
        throw std::runtime_error(path + ":" + std::to_string(number) + ": " + cause.what());
      }
    }
    if (card.values_.empty()) throw std::runtime_error(path + ": there are no parameters in it");
    return card;
  }

  double get(const std::string& block, int code) const { return values_.at(known(block, code)); }

  /// Changes an entry that the card has, so that a mistyped one cannot go unnoticed.
  void set(const std::string& block, int code, double value) {
    const entry which = known(block, code);
    if (const char* cause = fault(which, value)) fail(describe(which) + cause);
    values_[which] = value;
  }

  /// For a mass that generated code divides by.
  double positive(const std::string& block, int code) const {
    const double value = get(block, code);
    if (value <= 0)
      fail(describe({block, code}) + " must be above 0, as the process was generated with it");
    return value;
  }

  /// For what generated code derives from the card.
  double finite(double derived) const {
    if (!std::isfinite(derived))
      fail("a derived parameter is not a finite real number: check sminputs and the Z mass");
    return derived;
  }

 private:
  using entry = std::pair<std::string, int>;

  /// With every line ended by LF.
  static std::string text_of(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(path + ": cannot open this param_card");
    std::string text;
    for (char letter = 0; file.get(letter);) {
      if (letter == '\0')
        throw std::runtime_error(path + ": this is not plain text, or it is UTF-16");
      if (text.size() == std::size_t{16} << 20U)
        throw std::runtime_error(path + ": a param_card has at most 16 MiB");
      text += letter == '\r' && file.peek() != '\n' ? '\n' : letter;
    }
    if (file.bad()) throw std::runtime_error(path + ": cannot read this param_card");
    return text;
  }

  static std::string describe(const entry& which) {
    return which.first + " " + std::to_string(which.second);
  }

  static std::string lower_case(std::string text) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
  }

  static std::vector<std::string> words_of(const std::string& line) {
    std::istringstream stream(line.substr(0, line.find('#')));
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    return words;
  }

  template <class T>
  static T parse(const std::string& word, const char* wanted) {
    std::string text = word;
    if (const auto at = text.find_first_of("dD"); at != std::string::npos) text[at] = 'e';
    std::istringstream stream(text);
    stream.imbue(std::locale::classic());
    T value{};
    if (!(stream >> value) || !stream.eof())
      throw std::invalid_argument("expected " + std::string(wanted) + ", but found '" + word + "'");
    return value;
  }

  static const char* fault(const entry& which, double value) {
    if (!std::isfinite(value)) return " is not finite";
    return which.first == "decay" && value < 0 ? " is a negative width" : nullptr;
  }

  /// Branching ratios and other programs' blocks are passed over.
  void read_line(const std::vector<std::string>& words, std::string& block) {
    if (words.empty()) return;
    const std::string first = lower_case(words[0]);
    if (first == "block") {
      if (words.size() < 2) throw std::invalid_argument("the block has no name");
      block = lower_case(words[1]);
    } else if (first == "decay") {
      if (words.size() != 3) throw std::invalid_argument("expected DECAY, a code and a width");
      block = first;
      add(block, words[1], words[2]);
    } else if (block.empty()) {
      throw std::invalid_argument("expected BLOCK or DECAY, but found '" + words[0] + "'");
    } else if (block == "mass" || block == "sminputs" || block == "yukawa" ||
               block == "wolfenstein") {
      if (words.size() != 2) throw std::invalid_argument("expected a code and a value");
      add(block, words[0], words[1]);
    } else if (block == "decay") {
      parse<double>(words[0], "BLOCK, DECAY or a branching ratio");
    }
  }

  void add(const std::string& block, const std::string& code, const std::string& number) {
    const entry which{block, parse<int>(code, "a whole number as the code")};
    const auto value = parse<double>(number, "a number");
    if (const char* cause = fault(which, value))
      throw std::invalid_argument(describe(which) + cause);
    if (!values_.emplace(which, value).second)
      throw std::invalid_argument(describe(which) + " is given twice");
  }

  entry known(const std::string& block, int code) const {
    entry which{lower_case(block), code};
    if (!values_.contains(which)) fail("there is no entry " + describe(which));
    return which;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(source_ + ": " + cause);
  }

  std::string source_;
  std::map<entry, double> values_;
};

}  // namespace bkma::mem
