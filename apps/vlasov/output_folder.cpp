#include "output_folder.hpp"

#include "common/file_system.hpp"
#include "failure.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

namespace vlasov {
namespace {

namespace fs = std::filesystem;
using apps::last_error;

constexpr const char* unfinished = ".bkma-vlasov.partial";

bool is_ours(const std::string& name) {
  for (const char* each :
       {file_names::case_file, file_names::checkpoint, file_names::series, file_names::field_plot,
        file_names::phase_plot, file_names::conservation_plot}) {
    if (name == each) return true;
  }
  const std::size_t digits = std::string_view("snapshot_").size();
  return name.size() > digits &&
         name == file_names::snapshot(std::strtoll(name.c_str() + digits, nullptr, 10));
}

fs::path made(const fs::path& folder) {
  fs::create_directories(folder);
  return folder;
}

/// Some network file systems cannot tell, or say that they have no size at all.
double free_bytes(const fs::path& folder) {
  std::error_code unknown;
  const fs::space_info disk = fs::space(folder, unknown);
  return unknown || disk.capacity == 0 ? HUGE_VAL : static_cast<double>(disk.available);
}

}  // namespace

std::string file_names::snapshot(std::int64_t step) {
  return fmt::format("snapshot_{:07}.h5", step);
}

output_folder::descriptor::descriptor(const fs::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw last_error();
}

output_folder::descriptor::~descriptor() { close(number_); }

output_folder::output_folder(const output_request& wanted, double bytes) try
    : path_(wanted.folder), folder_(made(path_), O_RDONLY | O_DIRECTORY) {
  if (!apps::try_lock(folder_.number())) fail("another run is writing to {}", path_.string());
  std::vector<fs::path> old_files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (!is_ours(entry.path().filename())) continue;
    for (const fs::path& input : wanted.inputs) apps::refuse_input_as_output(entry, input);
    if (wanted.earlier != earlier_output::continue_it) old_files.push_back(entry);
  }
  if (wanted.earlier == earlier_output::refuse && !old_files.empty()) {
    fail("{} exists; give {}--overwrite to replace that run, or another folder",
         old_files[0].string(),
         fs::exists(path_ / file_names::checkpoint) ? "--restart to go on from its checkpoint.h5, "
                                                    : "");
  }
  const descriptor trial(path_ / unfinished, O_WRONLY | O_CREAT);
  fs::remove(path_ / unfinished);
  double room = free_bytes(path_);
  for (const fs::path& file : old_files) room += static_cast<double>(fs::file_size(file));
  if (bytes > room) {
    fail(
        "the output needs {:.3g} GB, but {} has room for {:.3g} GB; raise snapshot_every, or "
        "choose another folder",
        1e-9 * bytes, path_.string(), 1e-9 * room);
  }
  for (const fs::path& file : old_files) fs::remove(file);
} catch (const std::system_error& cause) {
  fail("cannot write to the folder '{}': {}", wanted.folder.string(), cause.code().message());
}

void output_folder::publish(const std::string& name,
                            const std::function<void(const fs::path&)>& fill) const try {
  fill(path_ / unfinished);
  apps::flush_to_disk(descriptor(path_ / unfinished, O_RDONLY).number());
  fs::rename(path_ / unfinished, path_ / name);
  apps::flush_to_disk(folder_.number());
} catch (const std::exception& cause) {
  std::error_code already_gone;
  fs::remove(path_ / unfinished, already_gone);
  fail("cannot write {}: {}", (path_ / name).string(), cause.what());
}

void output_folder::publish_text(const std::string& name, const std::string& text) const {
  publish(name, [&](const fs::path& path) {
    std::ofstream file(path);
    file << text;
    // A network file system may report a full disk only when the file is closed.
    if (file) file.close();
    if (!file) throw last_error();
  });
}

}  // namespace vlasov
