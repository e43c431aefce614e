#include "files.hpp"

#include "child.hpp"
#include "common/whole_file.hpp"

#include <cstdlib>

namespace bkma::cli {

void check_writable(const std::filesystem::path& file) {
  // Closing a pipe would tell its reader that the output has ended.
  if (std::error_code unknown; is_fifo(file, unknown)) return;
  const apps::whole_file trial(file, "'");
}

void write_file(const std::filesystem::path& file, std::string_view text) {
  apps::whole_file output(file, "'");
  output.write(text);
  output.commit();
}

temporary_folder::temporary_folder() {
  const std::filesystem::path parent = environment_variable("TMPDIR").value_or("");
  std::string name = absolute((parent.empty() ? "/tmp" : parent) / "bkma-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    const std::string cause = apps::last_error().code().message();
    apps::fail("cannot write '{}': {}", name, cause);
  }
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code left_behind;
  remove_all(path_, left_behind);
}

}  // namespace bkma::cli
