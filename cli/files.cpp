#include "files.hpp"

#include "child.hpp"

#include <cstdlib>
#include <fstream>

namespace bkma::cli {
namespace {

[[noreturn]] void cannot_write(const std::filesystem::path& file) {
  throw std::system_error(errno, std::generic_category(), "cannot write '" + file.string() + "'");
}

}  // namespace

void check_writable(const std::filesystem::path& file) {
  std::error_code unknown;
  const bool existed = exists(symlink_status(file, unknown));
  if (!std::ofstream(file, std::ios::app)) cannot_write(file);
  if (!existed) remove(file);
}

void write_file(const std::filesystem::path& file, std::string_view text) {
  if (!(std::ofstream(file) << text << std::flush)) cannot_write(file);
}

temporary_folder::temporary_folder() {
  const std::filesystem::path parent = environment_variable("TMPDIR").value_or("");
  std::string name = absolute((parent.empty() ? "/tmp" : parent) / "bkma-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) cannot_write(name);
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code left_behind;
  remove_all(path_, left_behind);
}

}  // namespace bkma::cli
