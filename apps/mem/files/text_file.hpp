#pragma once

#include "../failure.hpp"

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace bkma::mem {

std::vector<std::string> words_of(const std::string& text);

/// The lines of a file, gzipped or not. Its errors name the file and the line.
class text_file {
 public:
  /// `formats` is a sentence on what the file should be, for a file that is something else.
  text_file(std::filesystem::path path, const char* formats);

  /// Moves to the next line that is not blank, if there is one.
  bool advance();
  /// In lower case, and with no space at its ends.
  const std::string& line() const { return line_; }
  /// Those before any `#`.
  std::vector<std::string> words() const;
  const std::filesystem::path& path() const { return path_; }
  std::int64_t line_number() const { return line_number_; }
  /// The file's name and a line, as messages give them. Here and below, 0 is the current line.
  std::string place(std::int64_t line = 0) const;

  double number(std::string word, double least, double most, std::int64_t line = 0);
  std::int64_t whole(const std::string& word, double least, double most, std::int64_t line = 0);
  /// Of the numbers that were read since the last call, however they were spelt.
  std::uint32_t take_checksum();

  template <class... Values>
  [[noreturn]] void refuse_at(std::int64_t line, fmt::format_string<Values...> message,
                              Values&&... values) const {
    fail("{}: {}", place(line), fmt::format(message, std::forward<Values>(values)...));
  }
  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) const {
    refuse_at(0, message, std::forward<Values>(values)...);
  }
  /// For a fault which suggests that the file has another format.
  [[noreturn]] void refuse_format(const char* fault) const { refuse("{}. {}", fault, formats_); }

 private:
  bool read_line();

  std::filesystem::path path_;
  const char* formats_;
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
