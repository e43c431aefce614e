// Starts other programs. No shell sees their arguments.
#pragma once

#include <spawn.h>

#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace bkma::cli {

using arguments = std::vector<std::string>;
using variables = std::map<std::string, std::string>;

struct cannot_start : std::system_error {
  using std::system_error::system_error;
};

std::optional<std::string> environment_variable(const char* name);

/// The child has this process's environment, with `changes`.
pid_t start_child(arguments command, const variables& changes,
                  const posix_spawn_file_actions_t* files, const posix_spawnattr_t* attributes);

struct ending {
  /// As a shell gives it.
  int status;
  bool interrupted;
  bool left_processes;
};

/// Runs a program on this process's own streams, and passes on the signals that are sent here.
ending run_in_foreground(const arguments& command, const variables& changes);

/// A shell goes on with its script after Ctrl-C, unless the command dies of it.
void end_by_interrupt();

/// As a user would type it.
std::string command_line(const arguments& command);

}  // namespace bkma::cli
