#pragma once

#include "../failure.hpp"

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace bkma::mem {

/// The lines of a file, gzipped or not. Its errors name the file and the line.
class text_file {
 public:
  explicit text_file(std::filesystem::path path);

  /// Moves to the next line that is not blank, if there is one.
  bool advance();
  /// In lower case, and with no space at its ends.
  const std::string& line() const { return line_; }
  /// Those before any `#`.
  std::vector<std::string> words() const;

  double number(std::string word, double least, double most);
  std::int64_t whole(const std::string& word, double least, double most);
  /// Of the numbers that were read since the last call, however they were spelt.
  std::uint32_t take_checksum();

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) const {
    fail("{}, line {}: {}", path_.string(), line_number_,
         fmt::format(message, std::forward<Values>(values)...));
  }

 private:
  bool read_line();

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string line_;
  std::int64_t line_number_ = 0;
  bool after_return_ = false;
  std::uint32_t checksum_ = 0;
};

template <class T>
std::uint32_t checksum_with(std::uint32_t so_far, T number) {
  return static_cast<std::uint32_t>(
      crc32(so_far, reinterpret_cast<const Bytef*>(&number), sizeof(T)));
}

}  // namespace bkma::mem
