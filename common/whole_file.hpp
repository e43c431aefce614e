// An output that is written whole or not at all.
#pragma once

#include "file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <optional>
#include <random>
#include <tuple>
#include <utility>

namespace apps {

/// Text goes to a draft beside the output, which takes the output's name in `commit`. Until then,
/// and after any failure, an earlier file of that name is as it was. A symbolic link stays a link.
/// What cannot be replaced, such as a pipe, a device or /dev/stdout, is written directly.
/// Every failure is one line that names the output.
class whole_file {
 public:
  /// Changes nothing under `name`, so it can be made before long work, to find out early that the
  /// output cannot be written. Messages put the name between two of `quote`.
  explicit whole_file(std::filesystem::path name, const std::string& quote = "")
      : name_(std::move(name)), shown_name_(quote + name_.string() + quote) {
    report_size_limit_as_error();
    const std::optional<std::filesystem::path> target = replaceable_target();
    if (target) open_draft(*target);
    if (draft_.empty()) open_directly();
  }

  whole_file(const whole_file&) = delete;
  whole_file& operator=(const whole_file&) = delete;

  ~whole_file() {
    if (file_ != nullptr) std::fclose(file_);
    if (!draft_.empty()) unlink(draft_.c_str());
    if (holds_cut_text_) std::ignore = truncate(name_.c_str(), 0);
  }

  void write(std::string_view text) {
    if (std::exchange(holds_old_text_, false)) {
      check(ftruncate(fileno(file_), 0) == 0);
      holds_cut_text_ = true;
    }
    check(text.empty() || std::fwrite(text.data(), 1, text.size(), file_) == text.size());
  }

  void commit() try {
    write("");
    check(std::fflush(file_) == 0);
    flush_to_disk(fileno(file_));
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    holds_cut_text_ = false;
    if (draft_.empty()) return;
    if (std::rename(draft_.c_str(), target_.c_str()) == 0) return draft_.clear();
    // A file that is mounted by itself, as in a container, or another user's in /tmp.
    check(errno == EBUSY || errno == EPERM);
    holds_cut_text_ = true;
    copy_file(draft_, target_, std::filesystem::copy_options::overwrite_existing);
    holds_cut_text_ = false;
  } catch (const std::system_error& cause) {
    fail("cannot write {}: {}", shown_name_, cause.code().message());
  }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    const std::string cause = last_error().code().message();
    fail("cannot write {}: {}", shown_name_, cause);
  }

  /// The plain file, there or not yet there, that the name's links lead to.
  std::optional<std::filesystem::path> replaceable_target() const {
    constexpr int most_links = 40;
    std::error_code unknown;
    std::filesystem::path path = absolute(name_, unknown);
    for (int links = 0; links < most_links && is_symlink(path, unknown); ++links) {
      const std::filesystem::path folder = canonical(path.parent_path(), unknown);
      // These links stand for open descriptors, which would not follow a file's replacement.
      if (folder.string().starts_with("/proc/")) return {};
      path = folder / read_symlink(path, unknown);
    }
    const std::filesystem::file_status found = symlink_status(path, unknown);
    const bool is_new = found.type() == std::filesystem::file_type::not_found;
    if (path.has_filename() && (is_new || is_regular_file(found))) return path;
    return {};
  }

  void open_draft(const std::filesystem::path& target) {
    struct stat earlier{};
    const bool replaces = stat(target.c_str(), &earlier) == 0;
    if (replaces) check(access(target.c_str(), W_OK) == 0);
    std::filesystem::path draft =
        target.parent_path() / fmt::format(".bkma-{:08x}.partial", std::random_device{}());
    file_ = std::fopen(draft.c_str(), "wxe");
    // A file may be writable in a folder that is not.
    if (file_ == nullptr && replaces && (errno == EACCES || errno == EROFS)) return;
    check(file_ != nullptr);
    draft_ = std::move(draft);
    target_ = target;
    // Some file systems have no modes, so a failure is passed over.
    if (replaces) fchmod(fileno(file_), earlier.st_mode & 0777);
  }

  void open_directly() {
    struct stat named{};
    struct stat output{};
    check(stat(name_.c_str(), &named) == 0);
    // Opened a second time, standard output would have two positions that write over each other.
    const bool is_standard_output = fstat(STDOUT_FILENO, &output) == 0 &&
                                    output.st_dev == named.st_dev && output.st_ino == named.st_ino;
    file_ = is_standard_output ? fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w")
                               : std::fopen(name_.c_str(), "ae");
    check(file_ != nullptr);
    holds_old_text_ = !is_standard_output && S_ISREG(named.st_mode);
  }

  std::filesystem::path name_;
  std::string shown_name_;
  /// Both are empty when the output is written directly.
  std::filesystem::path draft_;
  std::filesystem::path target_;
  std::FILE* file_ = nullptr;
  /// A plain file that is written directly is emptied at the first write, and after a failure.
  bool holds_old_text_ = false;
  bool holds_cut_text_ = false;
};

inline void write_whole_file(const std::filesystem::path& name, std::string_view text) {
  whole_file file(name);
  file.write(text);
  file.commit();
}

}  // namespace apps
