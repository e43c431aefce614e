#include "output_folder.hpp"

#include "failure.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <vector>

namespace vlasov {
namespace {

namespace fs = std::filesystem;

constexpr const char* unfinished = ".bkma-vlasov.partial";

std::system_error last_error() { return {errno, std::generic_category()}; }

bool is_ours(const std::string& name) {
  for (const char* each : {file_names::case_file, file_names::checkpoint, file_names::series,
                           file_names::field_plot, file_names::phase_plot}) {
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

}  // namespace

std::string file_names::snapshot(std::int64_t step) {
  return fmt::format("snapshot_{:07}.h5", step);
}

output_folder::descriptor::descriptor(const fs::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw last_error();
}

output_folder::descriptor::~descriptor() { close(number_); }

void output_folder::descriptor::flush() const {
  if (fsync(number_) != 0) throw last_error();
}

// Some clusters' file systems have no locks, and that is no reason to stop.
bool output_folder::descriptor::lock() const {
  return flock(number_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

output_folder::output_folder(const fs::path& path, earlier_output earlier, double bytes) try
    : path_(path), folder_(made(path_), O_RDONLY | O_DIRECTORY) {
  if (!folder_.lock()) fail("another run is writing to {}", path_.string());
  std::vector<fs::path> old_files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (earlier != earlier_output::continue_it && is_ours(entry.path().filename()))
      old_files.push_back(entry);
  }
  if (earlier == earlier_output::refuse && !old_files.empty()) {
    fail("{} exists; give {}--overwrite to replace that run, or another folder",
         old_files[0].string(),
         fs::exists(path_ / file_names::checkpoint) ? "--restart to go on from its checkpoint.h5, "
                                                    : "");
  }
  const descriptor trial(path_ / unfinished, O_WRONLY | O_CREAT);
  fs::remove(path_ / unfinished);
  auto room = static_cast<double>(fs::space(path_).available);
  for (const fs::path& file : old_files) room += static_cast<double>(fs::file_size(file));
  if (bytes > room) {
    fail(
        "the output needs {:.3g} GB, but {} has room for {:.3g} GB; raise snapshot_every, or "
        "choose another folder",
        1e-9 * bytes, path_.string(), 1e-9 * room);
  }
  for (const fs::path& file : old_files) fs::remove(file);
} catch (const std::system_error& cause) {
  fail("cannot write to the folder '{}': {}", path.string(), cause.code().message());
}

void output_folder::publish(const std::string& name,
                            const std::function<void(const fs::path&)>& fill) const try {
  fill(path_ / unfinished);
  descriptor(path_ / unfinished, O_RDONLY).flush();
  fs::rename(path_ / unfinished, path_ / name);
  folder_.flush();
} catch (const std::exception& cause) {
  std::error_code already_gone;
  fs::remove(path_ / unfinished, already_gone);
  fail("cannot write {}: {}", (path_ / name).string(), cause.what());
}

void output_folder::publish_text(const std::string& name, const std::string& text) const {
  publish(name, [&](const fs::path& path) {
    if (!(std::ofstream(path) << text << std::flush)) throw last_error();
  });
}

}  // namespace vlasov
