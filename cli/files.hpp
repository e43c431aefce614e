// The few files that the command writes.
#pragma once

#include <filesystem>
#include <string>

namespace bkma::cli {

/// Finds out before long work whether its result can be saved, and changes nothing.
void check_writable(const std::filesystem::path& file);

/// Whole or not at all.
void write_file(const std::filesystem::path& file, std::string_view text);

/// A private folder that goes when this does.
class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace bkma::cli
