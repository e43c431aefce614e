#pragma once

#include <cstdio>

namespace bkma::detail::cpu {

/// The start of a short file of the operating system. It is read with C's functions, because
/// <fstream> is slow to compile.
class system_file {
 public:
  explicit system_file(const char* path) {
    std::FILE* file = std::fopen(path, "re");
    if (file == nullptr) return;
    text_[std::fread(text_, 1, sizeof text_ - 1, file)] = '\0';
    static_cast<void>(std::fclose(file));
  }

  /// Empty if the file cannot be read.
  const char* text() const { return text_; }

 private:
  char text_[256] = {};
};

}  // namespace bkma::detail::cpu
