#include "workshop.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

namespace bkma::cli::doctor {
namespace {

namespace fs = std::filesystem;

std::atomic<int> caught_signal = 0;

std::string start_of(const fs::path& file) {
  std::string text(65536, '\0');
  text.resize(
      static_cast<std::size_t>(std::ifstream(file).read(text.data(), std::ssize(text)).gcount()));
  return text;
}

/// Leaves the child to be reaped, so that its group's number stays its own until then.
bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, static_cast<id_t>(child), &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         state.si_pid != 0;
}

}  // namespace

std::string outcome::complaint() const {
  std::string first;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, 240);
    for (const char* sign : {"fatal", "error", "unresolved"}) {
      if (line.find(sign) != std::string::npos) return line;
    }
    if (first.empty()) first = line;
  }
  return first.empty() ? "it ended with status " + std::to_string(status.value_or(0)) : first;
}

workshop::workshop(std::chrono::duration<double> allowed) : allowed_(allowed) {
  // The children are in groups of their own, which the terminal's signals do not reach.
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    if (std::signal(number, [](int caught) { caught_signal = caught; }) == SIG_IGN)
      std::signal(number, SIG_IGN);
  }
}

int workshop::interruption() { return caught_signal; }

fs::path workshop::new_folder() {
  fs::path folder = root_.path() / std::to_string(++folders_);
  create_directory(folder);
  return folder;
}

outcome workshop::run(const arguments& command, const fs::path& folder, double share) const {
  const fs::path log = folder / "output";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const std::shared_ptr<posix_spawn_file_actions_t> release(&files,
                                                            posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t own_group;
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  variables changes{{"LC_ALL", "C"}};
  for (const char* cache :
       {"TMPDIR", "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "ACPP_APPDB_DIR", "CCACHE_DIR"})
    changes[cache] = folder;

  pid_t child = 0;
  try {
    child = start_child(command, changes, &files, &own_group);
  } catch (const cannot_start& failure) {
    return {127, failure.what()};
  }
  while (!has_ended(child) && caught_signal == 0 &&
         std::chrono::steady_clock::now() < start_ + share * allowed_)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const bool ended = has_ended(child);
  kill(-child, SIGKILL);
  // One that hangs in a driver may never die, so it is not waited for.
  if (!ended) return {std::nullopt, start_of(log)};
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), start_of(log)};
}

outcome workshop::ask_driver(const std::string& task, double share) {
  return run({fs::read_symlink("/proc/self/exe"), "doctor", "--driver-task", task}, new_folder(),
             share);
}

std::optional<fs::path> find_program(const std::vector<std::string>& names) {
  std::istringstream folders(environment_variable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const std::string& name : names) {
      const fs::path program = fs::path(folder) / name;
      if (access(program.c_str(), X_OK) == 0 && !is_directory(program)) return absolute(program);
    }
  }
  return std::nullopt;
}

}  // namespace bkma::cli::doctor
