#include "child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace bkma::cli {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

const char* hint_for(int failure, const std::string& program) {
  const bool is_there =
      program.find('/') != std::string::npos && access(program.c_str(), F_OK) == 0;
  return failure == ENOEXEC || (failure == ENOENT && is_there)
             ? " (if it is a script, check its #! line)"
             : "";
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

pid_t start_child(arguments command, const variables& changes,
                  const posix_spawn_file_actions_t* files, const posix_spawnattr_t* attributes) {
  std::vector<std::string> settings;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string setting = *each;
    if (!changes.contains(setting.substr(0, setting.find('=')))) settings.push_back(setting);
  }
  for (const auto& [name, value] : changes) settings.push_back((name + "=").append(value));
  // A caller may have left it ignored, and then no status could be had.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  if (const int failure = posix_spawnp(&child, command[0].c_str(), files, attributes,
                                       pointers_to(command).data(), pointers_to(settings).data()))
    throw cannot_start(failure, std::generic_category(),
                       "cannot run '" + command[0] + "'" + hint_for(failure, command[0]));
  return child;
}

ending run_in_foreground(const arguments& command, const variables& changes) {
  sigset_t awaited;
  sigset_t callers;
  sigemptyset(&awaited);
  for (const int number : {SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&awaited, number);
  pthread_sigmask(SIG_BLOCK, &awaited, &callers);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &callers);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  // Orphans then come here, where they can be counted.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = start_child(command, changes, nullptr, &attributes);

  std::optional<int> status;
  pid_t ended = 0;
  while (true) {
    for (int found = 0; (ended = waitpid(-1, &found, WNOHANG)) > 0;) {
      if (ended == child) status = found;
    }
    if (status) break;
    siginfo_t received{};
    const int number = sigwaitinfo(&awaited, &received);
    // The terminal's keys reach the child by themselves. Its hang-up comes to the leader alone.
    if (number > 0 && (received.si_code == SI_USER || (number == SIGHUP && getsid(0) == getpid())))
      kill(child, number);
  }
  const int signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  return {signal == 0 ? WEXITSTATUS(*status) : 128 + signal, signal == SIGINT, ended == 0};
}

void end_by_interrupt() {
  sigset_t none;
  sigemptyset(&none);
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

std::string command_line(const arguments& command) {
  std::string line;
  for (const std::string& word : command) {
    if (!line.empty()) line += ' ';
    const bool plain = std::ranges::all_of(word, [](unsigned char letter) {
      return std::isalnum(letter) != 0 ||
             std::string_view("+,-./:=_").find(static_cast<char>(letter)) != std::string::npos;
    });
    if (plain) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word) line += letter == '\'' ? R"('\'')" : std::string{letter};
    line += '\'';
  }
  return line;
}

}  // namespace bkma::cli
